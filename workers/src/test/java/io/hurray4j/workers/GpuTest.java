package io.hurray4j.workers;

import static io.hurray4j.workers.Stage.call;
import static io.hurray4j.workers.Stage.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Call;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A worker that is a JVM, on the stand-in for NVIDIA's driver. */
class GpuTest {
  @RegisterExtension final Stage stage = new Stage();

  /** Returns its input, and says how that came. */
  static final class JvmWorker {
    public static void main(String[] none) throws IOException {
      DeviceRuntime runtime =
          DeviceRuntime.on(Allocator.global()).with(Device.first(DeviceTag.CUDA).open());
      TensorService service = TensorService.builder().method("copy", JvmWorker::copy).build();
      Address address = Address.parse(System.getenv("HURRAY4J_LISTEN"));
      TensorServer.listen(address, TransportOptions.on(runtime), service).whenClosed().join();
    }

    private static NamedTensors copy(Call call) {
      Shape shape = call.inputs().get("x").descriptor().shape();
      DeviceBuffer copy =
          call.deviceContext(DeviceTag.CUDA)
              .allocate(ElementType.FLOAT32, shape.elementCount().longValue());
      copy.copyFrom(call.inputs().get("x").deviceBuffer(0));
      return NamedTensors.builder()
          .add("y", Tensor.wrap(ElementType.FLOAT32, shape, copy))
          .metadata("came", shape.size(0) + " rows by " + call.inputs().path("x").orElseThrow())
          .build();
    }
  }

  @Test
  void gpuTensorsAreBatchedAndCutWithoutLeavingTheDevice() throws Exception {
    assumeTrue(
        System.getProperty("ci") != null
            || Files.exists(Path.of(System.getenv("LD_LIBRARY_PATH"), "libcuda.so.1")),
        "the stand-in for libcuda was not built, which needs a C compiler on Linux amd64");
    try (DeviceContext gpu = Device.first(DeviceTag.CUDA).open();
        WorkerPool pool =
            WorkerPool.builder(
                    new ChildJvm().shortLived().builder(JvmWorker.class.getName()).command())
                .options(TransportOptions.on(DeviceRuntime.on(stage.host).with(gpu)))
                .batch("copy", 3)
                .maxDelay(Duration.ofHours(1))
                .start()) {
      // Rows that are aligned and rows that are not, in calls of one row; and then a call by
      // itself.
      for (int[] test : new int[][] {{1, 1024}, {1, 5}, {3, 5}}) {
        int rows = test[0];
        List<CompletableFuture<NamedTensors>> calls = new ArrayList<>();
        for (int i = 0; i < 3 / rows; i++) {
          DeviceBuffer x = gpu.allocate(ElementType.FLOAT32, (long) rows * test[1]);
          x.fill(i + 1.0);
          Tensor tensor = Tensor.wrap(ElementType.FLOAT32, Shape.of(rows, test[1]), x);
          try (DeviceBuffer reused = x.share()) {
            calls.add(call(pool, "copy", NamedTensors.of("x", tensor)));
            reused.fill(-1.0);
          }
        }
        for (int i = 0; i < calls.size(); i++) {
          try (NamedTensors outputs = calls.get(i).join()) {
            assertThat(outputs.metadata()).containsEntry("came", "3 rows by cuda-ipc");
            assertThat(outputs.get("y").deviceBuffer(0).byteSize()).isEqualTo(4L * rows * test[1]);
            assertThat(outputs.get("y").toFloatArray()).containsOnly(i + 1);
          }
        }
      }
    }
  }
}
