package io.hurray4j.workers;

import static io.hurray4j.workers.Stage.HOLD;
import static io.hurray4j.workers.Stage.INVALID;
import static io.hurray4j.workers.Stage.RAISE;
import static io.hurray4j.workers.Stage.await;
import static io.hurray4j.workers.Stage.call;
import static io.hurray4j.workers.Stage.doubled;
import static io.hurray4j.workers.Stage.failure;
import static io.hurray4j.workers.Stage.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.CallOutcome;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RemoteCallersTest {
  private static final int WIDE = 16384;

  @RegisterExtension final Stage stage = new Stage();

  private TensorServer serve(WorkerPool pool) throws IOException {
    return TensorServer.listen(
        Address.parse("unix:" + stage.folder.resolve("front")),
        stage.options,
        TensorService.builder().otherMethods(pool.asMethod()).build());
  }

  private Process caller(TensorServer server, int value) throws IOException {
    return Stage.python("caller.py", server.address().toString(), "" + value, "" + WIDE).start();
  }

  @Test
  void aCallerCanMapNoOthersRowsAndOneThatDiesHarmsNobody() throws Exception {
    WorkerPool pool = stage.start();
    try (TensorServer server = serve(pool)) {
      var unused = stage.occupy(pool, "busy");
      var local = call(pool, "double", rows(pool.allocator(), 1, WIDE, 1234.5f));
      Process diesWaiting = caller(server, 7);
      Process diesInBatch = caller(server, HOLD);
      Process survivor = caller(server, 9);
      await(() -> pool.waitingCalls() == 4);
      diesWaiting.destroyForcibly().waitFor();
      await(() -> pool.waitingCalls() == 3);
      stage.open("busy");
      await(() -> !stage.noted("at-batch").isEmpty());
      diesInBatch.destroyForcibly().waitFor();
      stage.open("batch");

      assertThat(survivor.inputReader().lines())
          .containsExactly("y [18.0] in a batch of 3", "can read [9.0, 18.0]");
      assertThat(survivor.waitFor()).isZero();
      doubled(local, 1234.5f);
      await(() -> pool.allocator().liveCount() == 0 && Counters.ofProcess().liveLeases() == 0);
    }
  }

  @Test
  void failuresKeepTheirKindsAndThePoolsMemoryGoesToNoOtherPeer() throws Exception {
    WorkerPool pool = stage.start();
    try (TensorServer server = serve(pool);
        TensorClient client = TensorClient.connect(server.address(), stage.options);
        NamedTensors raises = rows(client.allocator(), 1, 1, RAISE);
        NamedTensors invalid = rows(client.allocator(), 1, 1, INVALID);
        NamedTensors pooled = rows(pool.allocator(), 1, WIDE, 1)) {
      assertThat(failure(client.call("double", raises)))
          .isInstanceOfSatisfying(
              TransferException.class, e -> assertThat(e.exceptionType()).contains("ValueError"));
      assertThat(CallOutcome.of(failure(client.call("double", invalid))))
          .isEqualTo(CallOutcome.INVALID_INPUT);
      assertThat(failure(client.call("nonesuch", raises)))
          .hasMessageContainingAll("UNKNOWN_METHOD", "'double'");
      var sent = client.call("double", pooled);
      doubled(sent, 1);
      assertThat(sent.receipts().get("x").path()).isEqualTo(TransferPath.SOCKET);
    }
  }
}
