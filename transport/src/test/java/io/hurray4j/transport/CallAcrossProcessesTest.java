package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Calls to another JVM, which may be killed. */
@EnabledOnOs(OS.LINUX)
class CallAcrossProcessesTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;

  private Child startWorker() throws IOException {
    Child worker = fixture.closeLater(new Child(Map.of()));
    assertThat(worker.ask("methods " + Fixture.socketIn(directory))).startsWith("unix:");
    return worker;
  }

  private NamedTensors inputsFrom(Allocator allocator) {
    float[] large = new float[1 << 20];
    Arrays.fill(large, 1);
    return fixture.closeLater(
        NamedTensors.of(
            "a", Tensor.copyOf(allocator, large, Shape.of(1024, 1024)),
            "b", Tensor.copyOf(allocator, new float[] {2, 3}, Shape.of(2)),
            "c", Tensor.copyOf(allocator, new float[] {4}, Shape.of(1))));
  }

  private static void assertSummedWithNoCopy(Transfer<NamedTensors> call) {
    try (NamedTensors outputs = call.join()) {
      assertThat(outputs.get("sums").toFloatArray()).containsExactly(1 << 20, 5, 4);
      assertThat(outputs.get("copies").toLongArray()).containsExactly(0);
      assertThat(outputs.names())
          .allSatisfy(name -> assertThat(outputs.copyReason(name)).isEmpty());
      assertThat(call.receipts().values()).hasSize(3).noneMatch(sent -> sent.path().copies());
    }
  }

  @Test
  void threeInputsAndTwoOutputsCrossWithNoCopy() throws IOException {
    startWorker();
    TensorClient client =
        fixture.closeLater(
            TensorClient.connect(Fixture.socketIn(directory), fixture.clientOptions));
    assertSummedWithNoCopy(client.call("sum", inputsFrom(client.allocator())));
    assertThat(client.counters().socketBytes()).isLessThan(2000);
  }

  @Test
  void aKilledWorkerFailsItsCallsAndTheClientReachesItsSuccessor() throws Exception {
    Child worker = startWorker();
    TensorClient client =
        fixture.closeLater(
            TensorClient.connect(
                Fixture.socketIn(directory), fixture.clientOptions.withReconnecting(true)));
    Allocator allocator = client.allocator();
    Transfer<NamedTensors> inFlight = client.call("hang", inputsFrom(allocator));
    assertThat(worker.ask("await-hanging")).isEqualTo("hanging");
    worker.kill();

    assertThatThrownBy(inFlight::join).hasCauseInstanceOf(IOException.class);
    assertThatThrownBy(client.call("sum", inputsFrom(allocator))::join)
        .hasMessageContaining("could not reconnect to unix:");
    Child successor = startWorker();
    assertThat(fixture.closeLater(client.call("sum", inputsFrom(allocator)).join()).size())
        .isEqualTo(2);
    assertSummedWithNoCopy(client.call("sum", inputsFrom(allocator)));
    assertThat(successor.ask("count-hanging")).as("calls that were repeated").isEqualTo("0");
    assertThat(client.whenClosed()).isNotDone();
  }
}
