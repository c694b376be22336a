package io.hurray4j.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Servers that say a fixed thing: each liberty that the specification gives, and each fault. */
class OtherServersTest {
  private static final String TENSOR =
      "48525259 0100 3d000000 00000000 03 01 02000000 0300000000000000 0400000000000000"
          + " 0000000000000000 01 3000000000000000 %s 00000000 3000000000000000 00000000 01000000";
  private static final String DATA =
      IntStream.rangeClosed(1, 48).mapToObj("%02x"::formatted).collect(Collectors.joining());
  private static final Map<String, String> WORDS =
      Map.ofEntries(
          Map.entry(
              "hello", message(2, 0, "01000000 00100000 0000000000000000 0100f00100aa 010000")),
          Map.entry("hello-v2", message(2, 1, "02000000 00100000 0000000000000000 0000 0000")),
          Map.entry("hello-cut", message(2, 1, "01000000 00100000 0000000000000000 0100")),
          Map.entry("hello-bit-4", message(2, 1, "01000000 00100000 1000000000000000 0000 0000")),
          Map.entry("hello-tiny", message(2, 1, "01000000 10000000 0000000000000000 0000 0000")),
          Map.entry("hello-vast", message(2, 1, "01000000 ffffffff 0000000000000000 0000 010006")),
          Map.entry("ping", message(10, 9, "")),
          Map.entry("ack", message(8, 2, "")),
          Map.entry("ack-on-3", message(8, 3, "")),
          Map.entry("error-1", error(2, "01")),
          Map.entry("error-6", error(2, "06")),
          Map.entry("error-f3", error(2, "f3")),
          Map.entry("not-kept", error(3, "02")),
          Map.entry("tensor", message(4, 3, TENSOR.formatted("40000000"))),
          Map.entry("tensor-4096", message(4, 3, TENSOR.formatted("00100000"))),
          Map.entry("half-1", message(5, 3, "0000000000000000" + DATA.substring(0, 48))),
          Map.entry("half-2", message(5, 3, "1800000000000000" + DATA.substring(48))),
          Map.entry("half-2-wrong", message(5, 3, "1800000000000000" + DATA.substring(0, 48))),
          Map.entry("end", message(6, 3, "")),
          Map.entry("oversized", "02000000 01000000 ffffffff"),
          Map.entry("http", HexFormat.of().formatHex("HTTP/1.1 400 Bad".getBytes(UTF_8))),
          Map.entry("nothing", ""));

  private static String error(int stream, String number) {
    return message(9, stream, number + "000000 02000000 6e6f");
  }

  private static String message(int type, int stream, String payload) {
    return "%02x000000 %02x000000 %02x000000 %s"
        .formatted(type, stream, payload.replace(" ", "").length() / 2, payload);
  }

  @ParameterizedTest
  @CsvSource({
    "hello/version-1,       hello,                                   PASS",
    "hello/version-1,       hello-v2,                                WRONG_VALUE",
    "hello/version-1,       hello-cut,                               WRONG_VALUE",
    "hello/version-1,       hello-bit-4,                             WRONG_VALUE",
    "hello/version-1,       oversized,                               WRONG_VALUE",
    "hello/version-1,       http,                                    WRONG_VALUE",
    "hello/version-1,       error-1,                                 WRONGLY_REFUSED",
    "hello/version-1,       nothing,                                 CRASHED",
    "hello/version-2,       hello-v2,                                PASS",
    "hello/version-2,       error-1,                                 UNSUPPORTED",
    "hello/version-0,       error-1,                                 PASS",
    "hello/version-0,       error-6,                                 WRONG_VALUE",
    "hello/version-0,       error-1 ack,                             WRONG_VALUE",
    "hello/version-0,       hello,                                   WRONGLY_ACCEPTED",
    "hello/ping-first,      nothing,                                 PASS",
    "message/type-ff,       hello error-f3,                          PASS",
    "message/type-ff,       hello,                                   CRASHED",
    "message/over-the-limit, hello-vast,                             UNSUPPORTED",
    "put/absent-device,     hello-vast,                              UNSUPPORTED",
    "put/plain,             hello ping ack,                          PASS",
    "put/plain,             hello error-f3,                          UNSUPPORTED",
    "put/plain,             hello-tiny,                              UNSUPPORTED",
    "put/plain,             hello error-6,                           WRONGLY_REFUSED",
    "put/plain,             hello ack-on-3,                          WRONG_VALUE",
    "put/alignment-32,      hello ack,                               WRONGLY_ACCEPTED",
    "request/matrix,        hello ack tensor half-1 ping half-2 end, PASS",
    "request/matrix,        hello ack tensor-4096 half-1 half-2 end, PASS",
    "request/matrix,        hello ack not-kept,                      UNSUPPORTED",
    "request/matrix,        hello ack tensor half-1 end,             WRONG_VALUE",
    "request/matrix,        hello ack tensor half-2 half-1 end,      WRONG_VALUE",
    "request/matrix,        hello ack tensor half-1 half-2,          WRONG_VALUE",
    "request/matrix,        hello ack tensor half-1 half-2-wrong end, WRONG_VALUE",
    "request/page-aligned,  hello ack tensor half-1 half-2 end,      WRONG_VALUE",
    "request/two-buffers,   hello ack tensor half-1 half-2 end,      WRONG_VALUE",
  })
  void judgesAServerThatSays(String name, String words, Outcome expected) throws Exception {
    String hex = Stream.of(words.split(" ")).map(WORDS::get).collect(Collectors.joining());
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var unused =
          Background.start(
              () -> {
                try (Socket socket = listener.accept()) {
                  socket.getOutputStream().write(HexFormat.of().parseHex(hex.replace(" ", "")));
                  socket.shutdownOutput();
                  return socket.getInputStream().readAllBytes();
                }
              });
      Verdict verdict = play(listener, name, Suite.PATIENT);

      assertThat(verdict.outcome()).as(verdict.detail()).isEqualTo(expected);
    }
  }

  @Test
  void timesOutOnASilentServer() throws Exception {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThat(play(listener, "hello/version-1", Duration.ofMillis(50)).outcome())
          .isEqualTo(Outcome.TIMED_OUT);
    }
  }

  private static Verdict play(ServerSocket listener, String name, Duration timeout)
      throws InterruptedException {
    try (Subject server = Subject.server(listener.getLocalSocketAddress(), null, timeout)) {
      return server.run(Suite.checks("conversation/" + name).getFirst(), Strictness.SPECIFICATION);
    }
  }
}
