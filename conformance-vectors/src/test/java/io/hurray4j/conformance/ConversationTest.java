package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Call;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransportOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Our own server and client, which also shows that a peer can follow each conversation. */
class ConversationTest {
  private static final List<Check> CONVERSATIONS = Suite.checks("conversation", "call", "store");

  private static TensorService serving(TensorStore store) {
    return TensorService.builder()
        .store(store)
        .method("echo", Call::inputs)
        .asyncMethod("fail", call -> call.fail("on purpose"))
        .build();
  }

  @Test
  void ourServerPassesOverTcp() throws Exception {
    try (TensorStore store = TensorStore.create(1 << 20);
        TensorServer server =
            TensorServer.listen(
                Address.parse("tcp://127.0.0.1:0"), TransportOptions.defaults(), serving(store))) {
      var address =
          new InetSocketAddress(
              InetAddress.getLoopbackAddress(), ((Address.Tcp) server.address()).port());

      Suite.assertAllPassed(
          Suite.run(Subject.server(address, null, Suite.PATIENT), Strictness.CODES, CONVERSATIONS));
    }
  }

  @Test
  void ourServerAnswersWithEachFirstCodeOverAUnixSocket(@TempDir Path folder) throws Exception {
    Path socket = folder.resolve("s");
    try (TensorStore store = TensorStore.create(1 << 20);
        TensorServer unused =
            TensorServer.listen(
                new Address.Unix(socket.toString()), TransportOptions.defaults(), serving(store))) {
      Subject server = Subject.server(UnixDomainSocketAddress.of(socket), null, Suite.PATIENT);

      Suite.assertAllPassed(
          Suite.run(
              server,
              Strictness.CODES,
              CONVERSATIONS.stream().map(ConversationTest::firstCodeOnly).toList()));
    }
  }

  @Test
  void aServerWithNoMethodsAndNoStoreSaysSoAndFailsNothing(@TempDir Path folder) throws Exception {
    Path socket = folder.resolve("s");
    TensorService nothing = TensorService.builder().build();
    try (TensorServer unused =
        TensorServer.listen(
            new Address.Unix(socket.toString()), TransportOptions.defaults(), nothing)) {
      Subject server = Subject.server(UnixDomainSocketAddress.of(socket), null, Suite.PATIENT);

      assertThat(Suite.outcomes(Suite.run(server, Strictness.CODES, Suite.checks("call", "store"))))
          .containsOnly(Outcome.UNSUPPORTED);
    }
  }

  @Test
  void ourClientAnswersWithEachFirstCode() throws InterruptedException {
    List<Check> checks =
        Suite.checks("client", "caller").stream().map(ConversationTest::firstCodeOnly).toList();

    Suite.assertAllPassed(
        Suite.run(Subject.client(Subject.ourselves(), Suite.PATIENT), Strictness.CODES, checks));
  }

  private static Check firstCodeOnly(Check check) {
    ObjectNode json = check.vector().json().deepCopy();
    check.vector().codes().stream().findFirst().ifPresent(code -> json.putArray("codes").add(code));
    return new Check(new Vector(json), check.op());
  }
}
