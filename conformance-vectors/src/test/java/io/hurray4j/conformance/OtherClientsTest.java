package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.conformance.internal.JsonLines;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Clients that send a fixed thing and give a fixed answer: each liberty, and each fault. */
class OtherClientsTest {
  private static final String KEY = "15000000 6875727261792d636f6e666f726d616e63652fc3a9";
  private static final String SCALAR =
      "2d000000 48525259 0100 2d000000 00000000 04 01 00000000 0000000000000000"
          + " 01 0800000000000000 40000000 00000000 0800000000000000";
  private static final Map<String, String> WORDS =
      Map.ofEntries(
          Map.entry("hello", message(1, 9, "01000000 00100000 0000000000000000 0000 0000")),
          Map.entry("hello-bit-4", message(1, 9, "01000000 00100000 1000000000000000 0000 0000")),
          Map.entry("hello-tiny", message(1, 9, "01000000 10000000 0000000000000000 0000 0000")),
          Map.entry("request", message(3, 7, KEY + "0100 01 00 40000000 01000000")),
          Map.entry("request-on-0", message(3, 0, KEY + "0000 00 40000000 00000000")),
          Map.entry("request-96", message(3, 7, KEY + "0000 00 60000000 00000000")),
          Map.entry("request-flag-2", message(3, 7, KEY + "0000 00 40000000 04000000")),
          Map.entry("request-other", message(3, 7, "01000000 61 0000 00 40000000 00000000")),
          Map.entry("put", message(7, 7, KEY + SCALAR)),
          Map.entry("data", message(5, 7, "0000000000000000 0102030405060708")),
          Map.entry("data-wrong", message(5, 7, "0000000000000000 0102030405060709")),
          Map.entry("end", message(6, 7, "")),
          Map.entry("ping", message(10, 3, "")),
          Map.entry("pong", message(11, 3, "")),
          Map.entry("error-6", message(9, 7, "06000000 00000000")),
          Map.entry("error-7", message(9, 7, "07000000 00000000")),
          Map.entry("nothing", ""));

  private static String message(int type, int stream, String payload) {
    return "%02x000000 %02x000000 %02x000000 %s"
        .formatted(type, stream, payload.replace(" ", "").length() / 2, payload);
  }

  @ParameterizedTest
  @CsvSource({
    "fetch/plain,            hello request,              right,   PASS",
    "fetch/plain,            hello ping request,         right,   PASS",
    "fetch/plain,            hello request,              wrong,   WRONG_VALUE",
    "fetch/plain,            hello request,              refusal, WRONGLY_REFUSED",
    "fetch/plain,            hello,                      right,   WRONGLY_REFUSED",
    "fetch/plain,            request,                    right,   WRONG_VALUE",
    "fetch/plain,            hello-bit-4 request,        right,   WRONG_VALUE",
    "fetch/plain,            hello-tiny request,         refusal, UNSUPPORTED",
    "fetch/plain,            hello request-on-0,         right,   WRONG_VALUE",
    "fetch/plain,            hello request-96,           right,   WRONG_VALUE",
    "fetch/plain,            hello request-flag-2,       right,   WRONG_VALUE",
    "fetch/plain,            hello request-other,        right,   WRONG_VALUE",
    "fetch/magic,            hello request,              refusal, PASS",
    "fetch/magic,            hello request,              wrong,   WRONGLY_ACCEPTED",
    "fetch/magic,            nothing,                    refusal, WRONG_VALUE",
    "fetch/magic,            ,                           refusal, WRONG_VALUE",
    "hello/cut,              hello,                      refusal, PASS",
    "hello/cut,              hello error-6,              refusal, PASS",
    "message/pinged,         hello request pong,         right,   PASS",
    "message/pinged,         hello request end,          right,   WRONG_VALUE",
    "message/type-ff,        hello request error-6,      refusal, PASS",
    "message/type-ff,        hello request,              refusal, WRONG_VALUE",
    "message/over-the-limit, hello request error-7,      refusal, PASS",
    "message/over-the-limit, hello request error-6,      refusal, WRONG_VALUE",
    "put/scalar,             hello put data end,         right,   PASS",
    "put/scalar,             hello put data-wrong end,   right,   WRONG_VALUE",
    "put/scalar,             hello put end,              right,   WRONG_VALUE",
    "put/matrix,             hello put data end,         right,   WRONG_VALUE",
  })
  void judgesAClientThatSays(String name, String words, String answer, Outcome expected)
      throws InterruptedException {
    Subject testee =
        (check, strictness) -> {
          if (words != null) {
            say(URI.create(Judge.request(check).get("address").asText()), words);
          }
          return Judge.judge(check, answer(check, answer), strictness);
        };
    Verdict verdict =
        Subject.client(testee, Suite.PATIENT)
            .run(Suite.checks("client/" + name).getFirst(), Strictness.SPECIFICATION);

    assertThat(verdict.outcome()).as(verdict.detail()).isEqualTo(expected);
  }

  private static JsonNode answer(Check check, String which) {
    ObjectNode answer = JsonLines.object().put("valid", !which.equals("refusal"));
    return which.equals("right")
        ? answer.setAll(check.vector().json().withObject("fields"))
        : answer;
  }

  private static void say(URI server, String words) {
    String hex = Stream.of(words.split(" ")).map(WORDS::get).collect(Collectors.joining());
    try (Socket socket = new Socket(server.getHost(), server.getPort())) {
      socket.getOutputStream().write(HexFormat.of().parseHex(hex.replace(" ", "")));
      socket.shutdownOutput();
      socket.getInputStream().readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
