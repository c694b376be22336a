package io.hurray4j.examples;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.onnxruntime.OnnxTensor;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, disabledReason = "shared memory needs Linux")
class OnnxServiceTest {
  @AutoClose private final Programs programs = new Programs();
  @TempDir private Path folder;

  private static float[] classify(TensorClient client, long rows, long columns) {
    float[] zeros = new float[(int) (rows * columns)];
    try (NamedTensors inputs =
            NamedTensors.of(
                "features", Tensor.copyOf(client.allocator(), zeros, Shape.of(rows, columns)));
        NamedTensors outputs = client.call("classify", inputs).join()) {
      return outputs.get("scores").toFloatArray();
    }
  }

  @Test
  void theModelAnswersThroughSharedMemoryAndABadCallFailsAlone() throws Exception {
    Path socket = folder.resolve("s");
    Process service = programs.java(OnnxService.class, socket);
    Programs.awaitListening(service);

    assertThat(Programs.output(programs.java(OnnxClient.class, socket)))
        .containsExactly("0.96 0.04 0.00", "0.02 0.93 0.05", "0.00 0.08 0.92", "by shared-memory");
    try (TensorClient client =
        TensorClient.connect(new Address.Unix(socket.toString()), TransportOptions.defaults())) {
      assertThatThrownBy(() -> classify(client, 2, 5)).hasMessageContaining("with 4 columns");
      assertThat(classify(client, 0, 4)).isEmpty();
      assertThat(classify(client, 100_000, 4)[299_997]).isBetween(0.9525f, 0.9526f);
      assertThat(client.counters().socketBytes()).isLessThan(4096);
    }
    service.getOutputStream().close();
    assertThat(Programs.output(service)).contains("WARNING: method 'classify' threw");
  }

  @Test
  void onnxRuntimeIsGivenTheTensorsOwnMemory() throws Exception {
    try (Tensor tensor = Tensor.copyOf(Allocator.global(), new float[2], Shape.of(1, 2));
        View view = tensor.bytes(0).write(JAVA_FLOAT, AccessPolicy.ZERO_COPY);
        OnnxTensor wrapped = OnnxService.wrap(view, 1, 2)) {
      view.segment().setAtIndex(JAVA_FLOAT, 1, 7f);
      assertThat((float[][]) wrapped.getValue()).isDeepEqualTo(new float[][] {{0f, 7f}});
    }
  }
}
