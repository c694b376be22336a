package io.hurray4j.transport;

import static io.hurray4j.transport.GpuHost.GPU_A;
import static io.hurray4j.transport.GpuHost.awaitAnswer;
import static io.hurray4j.transport.GpuHost.run;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** GPU memory between real processes. "used" is the whole device's memory, in MiB. */
class GpuSegmentsTest {
  @RegisterExtension final GpuHost host = new GpuHost();
  private Child consumer;
  private Child producer;

  private void connect(String server, String... consumersSettings) throws IOException {
    consumer = host.start(consumersSettings);
    producer = host.connect(consumer.ask(server + " " + host.socket()));
  }

  private static void assertTakes(Child child, String path, String buffers) throws IOException {
    assertThat(child.ask("take")).isEqualTo(path);
    assertThat(child.ask("read")).isEqualTo(buffers);
  }

  @Test
  void memoryCrossesWithNoCopyThoughTheProcessesNumberTheirGpusDifferently() throws Exception {
    connect("listen", "CUDA_VISIBLE_DEVICES=1,0");

    run(producer, "put-slices");
    for (int value = 1; value <= 4; value++) {
      assertTakes(consumer, "cuda-ipc", "standard [" + value + "]");
    }
    for (int value = 1; value <= 100; value++) {
      assertThat(producer.ask("put " + value + " ZERO_COPY EVENT")).isEqualTo("cuda-ipc");
      assertTakes(consumer, "cuda-ipc", "standard [" + value + "]");
    }
    assertThat(producer.ask("reserved")).as("a hundred small buffers").isEqualTo("" + (2 << 20));
    assertThat(producer.ask("put 5 ZERO_COPY EVENT PEER")).isEqualTo("cuda-ipc");
    assertTakes(consumer, "cuda-ipc", "peer [5]");
    assertThat(producer.ask("put 1 ALLOW_COPY CONSUMER_STREAM"))
        .startsWith("failed: SYNC_MODE_NOT_ON_TRANSPORT");

    assertThat(producer.ask("put-paged")).isEqualTo("cuda-ipc");
    assertTakes(consumer, "cuda-ipc", "standard [0]; standard []; standard [0]");
    assertThat(producer.ask("fetch")).isEqualTo("cuda-ipc");
    assertThat(producer.ask("read")).isEqualTo("standard [9]");

    assertThat(producer.ask("put 5 ALLOW_COPY EVENT HOST_PINNED"))
        .isEqualTo("socket: host_pinned memory cannot be exported to another process");
    assertTakes(consumer, "socket", "host_pinned [5]");
    assertThat(producer.ask("put 6 ALLOW_COPY EVENT UNIFIED")).startsWith("socket: unified");
    assertTakes(consumer, "socket", "unified [6]");

    run(producer, "drop");
    run(consumer, "drop");
    for (Child child : new Child[] {producer, consumer}) {
      awaitAnswer(child, "leases", 0);
      awaitAnswer(child, "live", 0);
    }
  }

  @Test
  void aTensorOutlivesItsSenderClosedOrKilledAndItsMemoryGoesWithItsLastHolder() throws Exception {
    connect("listen");
    assertThat(producer.ask("put 6 ZERO_COPY")).isEqualTo("cuda-ipc");
    run(producer, "close");
    assertThat(producer.ask("reserved")).isEqualTo("0");
    assertTakes(consumer, "cuda-ipc", "standard [6]");

    run(producer, "connect " + host.socket());
    assertThat(producer.ask("put 7 ZERO_COPY")).isEqualTo("cuda-ipc");
    producer.kill();
    awaitAnswer(consumer, "connections", 0);
    assertTakes(consumer, "cuda-ipc", "standard [7]");
    assertThat(consumer.ask("used")).isEqualTo("4");
    run(consumer, "write");
    assertThat(consumer.ask("read")).isEqualTo("standard [1]");

    run(consumer, "drop", "trim");
    awaitAnswer(consumer, "used", 0);
    assertThat(consumer.ask("reserved")).isEqualTo("0");
  }

  @Test
  void aReceiversWriteIsItsOwn() throws Exception {
    connect("listen");
    for (int i = 0; i < 3; i++) {
      assertThat(producer.ask("put-kept")).isEqualTo("cuda-ipc");
      assertTakes(consumer, "cuda-ipc", "standard [8]");
      run(consumer, "write");
      assertThat(consumer.ask("read")).isEqualTo("standard [1]");
      assertThat(producer.ask("read")).isEqualTo("standard [8]");
      run(consumer, "drop");
    }
    awaitAnswer(producer, "leases", 0);
  }

  @Test
  void aLateTensorHoldsUpNoOtherAndItsProducersDeathBlocksNothing() throws Exception {
    connect("listen");
    run(producer, "put-late");
    assertThat(producer.ask("put 3 ZERO_COPY")).isEqualTo("cuda-ipc");
    assertTakes(consumer, "cuda-ipc", "standard [3]");
    assertThat(producer.ask("is-late")).isEqualTo("true");
    run(producer, "let-go");
    assertTakes(consumer, "cuda-ipc", "standard [7]");

    run(producer, "put-late");
    producer.kill();
    awaitAnswer(consumer, "connections", 0);
    assertThat(consumer.ask("read")).isEqualTo("standard [7]");
    assertThat(host.connect(host.socket()).ask("put 4 ZERO_COPY")).isEqualTo("cuda-ipc");
    assertTakes(consumer, "cuda-ipc", "standard [4]");
  }

  @Test
  void aWarmHandoffOrCallAllocatesImportsMapsAndFreesNothing() throws Exception {
    connect("discard");
    run(producer, "hand-over 20");
    assertThat(producer.ask("call 20")).isEqualTo("cuda-ipc shared-memory");
    assertThat(producer.ask("calls")).contains("cuMemCreate");
    assertThat(consumer.ask("calls")).contains("cuMemImportFromShareableHandle");

    run(producer, "hand-over 100");
    assertThat(consumer.ask("calls")).doesNotContainPattern("cu(?!Event|Ctx|ThreadExchange)");
    assertThat(producer.ask("call 100")).isEqualTo("cuda-ipc shared-memory");

    for (Child child : new Child[] {producer, consumer}) {
      assertThat(child.ask("calls"))
          .contains("cuMemset")
          .doesNotContainPattern("Alloc|Create|Import|Export|Map|Unmap|Reserve|Access|Ipc")
          .doesNotContainPattern("Free|Release|Destroy");
    }
  }

  @Test
  void aStoreHoldsACheckpointOnceAndReadOnlyForAnyNumberOfWorkers() throws Exception {
    connect("store");
    run(producer, "put-all 120 " + (256 << 10));
    assertThat(producer.ask("leases")).isEqualTo("0");
    producer.kill();
    awaitAnswer(consumer, "used", 30);

    Child first = host.connect(host.socket());
    Child second = host.connect(host.socket());
    for (Child worker : new Child[] {first, second}) {
      assertThat(worker.ask("fetch-all")).isEqualTo("120 [cuda-ipc]");
      assertThat(worker.ask("calls")).contains(", 1 cuMemMap");
      assertThat(worker.ask("write")).startsWith("failed: the buffer is read-only");
    }
    assertThat(consumer.ask("used")).isEqualTo("30");

    try (TensorClient noGpu = TensorClient.connect(host.socket(), TransportOptions.defaults())) {
      assertThat(Fixture.fetched(noGpu, "w7")).hasSize(256 << 10).containsOnly(7);
      for (int i = 0; i < 120; i++) {
        noGpu.delete("w" + i).join();
      }
    }
    first.kill();
    assertThat(second.ask("read")).isEqualTo("standard [19]");
    run(second, "drop");
    awaitAnswer(consumer, "used", 0);
  }

  @Test
  void aConsumerOnAnotherGpuOrWithAnOlderDriverGetsAStagedCopyOrARefusal() throws Exception {
    connect("listen", "GPU=B");
    assertThat(producer.ask("put 3 ZERO_COPY")).startsWith("failed: would copy").contains(GPU_A);
    assertThat(producer.ask("put 3")).startsWith("socket: the memory is on GPU " + GPU_A);
    assertTakes(consumer, "socket", "standard [3]");
    awaitAnswer(producer, "live", 0);

    assertThat(host.connect(host.socket(), "GPU=B", "CUDA_STAND_IN_IPC=0").ask("put 4"))
        .isEqualTo(
            "socket: the NVIDIA driver cannot export memory of Stand-in GPU B as a file"
                + " descriptor");
    assertTakes(consumer, "socket", "standard [4]");
  }

  @Test
  void aSegmentThatCannotBeMappedFailsByNameAndLaterOnesAreStaged() throws Exception {
    connect("listen", "CUDA_STAND_IN_FAIL=cuMemSetAccess:801");

    assertThat(producer.ask("put 3"))
        .startsWith("failed: DEVICE_UNAVAILABLE: cannot map GPU segment")
        .endsWith("cuMemSetAccess failed: CUDA_ERROR_NOT_SUPPORTED");
    assertThat(producer.ask("put 4")).startsWith("socket").contains("cuMemSetAccess");

    assertTakes(consumer, "socket", "standard [4]");
    awaitAnswer(producer, "leases", 0);
  }

  @Test
  void aConnectionsLimitAndAFullDeviceRefuseOnlyThatTransfer() throws Exception {
    consumer = host.start();
    run(consumer, "limit " + (5 << 20), "copies");
    producer =
        host.connect(consumer.ask("listen " + host.socket()), "CUDA_STAND_IN_MEMORY=" + (9 << 20));

    assertThat(producer.ask("put-random " + (10 << 20))).startsWith("failed: 'cuda' has no room");
    assertThat(producer.ask("put-random " + (2 << 20))).isEqualTo("cuda-ipc");
    assertThat(producer.ask("leases")).as("the consumer has made its copy").isEqualTo("0");
    assertThat(producer.ask("put-random " + (2 << 20)))
        .startsWith("failed: NO_ROOM: 'connection's cuda memory' has no room");

    assertThat(consumer.ask("take")).isEqualTo("cuda-ipc");
    assertThat(consumer.ask("is-random")).isEqualTo("true");
    run(consumer, "drop");
    assertThat(producer.ask("put-random " + (2 << 20))).isEqualTo("cuda-ipc");
  }
}
