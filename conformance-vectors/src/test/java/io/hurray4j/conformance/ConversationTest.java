package io.hurray4j.conformance;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorServer;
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
  private static final List<Check> CONVERSATIONS = Suite.checks("conversation");

  @Test
  void ourServerPassesOverTcp() throws Exception {
    try (TensorStore store = TensorStore.create(1 << 20);
        TensorServer server =
            TensorServer.listen(
                Address.parse("tcp://127.0.0.1:0"), TransportOptions.defaults(), store)) {
      var address =
          new InetSocketAddress(
              InetAddress.ofLiteral("127.0.0.1"), ((Address.Tcp) server.address()).port());

      Suite.assertAllPassed(
          Suite.run(Subject.server(address, null, Suite.PATIENT), Strictness.CODES, CONVERSATIONS));
    }
  }

  @Test
  void ourServerAnswersWithEachFirstCodeOverAUnixSocket(@TempDir Path folder) throws Exception {
    Path socket = folder.resolve("s");
    try (TensorStore store = TensorStore.create(1 << 20);
        TensorServer _ =
            TensorServer.listen(
                new Address.Unix(socket.toString()), TransportOptions.defaults(), store)) {
      Subject server = Subject.server(UnixDomainSocketAddress.of(socket), null, Suite.PATIENT);

      Suite.assertAllPassed(
          Suite.run(
              server,
              Strictness.CODES,
              CONVERSATIONS.stream().map(ConversationTest::firstCodeOnly).toList()));
    }
  }

  @Test
  void ourClientAnswersWithEachFirstCode() throws InterruptedException {
    List<Check> checks =
        Suite.checks("client").stream().map(ConversationTest::firstCodeOnly).toList();

    Suite.assertAllPassed(
        Suite.run(Subject.client(Subject.ourselves(), Suite.PATIENT), Strictness.CODES, checks));
  }

  private static Check firstCodeOnly(Check check) {
    ObjectNode json = check.vector().json().deepCopy();
    check.vector().codes().stream().findFirst().ifPresent(code -> json.putArray("codes").add(code));
    return new Check(new Vector(json), check.op());
  }
}
