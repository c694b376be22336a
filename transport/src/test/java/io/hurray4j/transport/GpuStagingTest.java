package io.hurray4j.transport;

import static io.hurray4j.transport.GpuHost.awaitAnswer;
import static io.hurray4j.transport.GpuHost.run;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** GPU tensors over TCP, between real processes. */
class GpuStagingTest {
  private static final int MIB = 1 << 20;

  @RegisterExtension final GpuHost host = new GpuHost();

  @Test
  void aTensorOfAnySizeCrossesInChunksThroughLittlePinnedMemory() throws Exception {
    Child consumer = host.start();
    Child producer = host.connect(consumer.ask("listen " + Fixture.LOOPBACK));

    for (int size : new int[] {1, 2 * MIB - 1, 2 * MIB, 2 * MIB + 1, 6 * MIB, 9 * MIB + 77}) {
      assertThat(producer.ask("put-random " + size)).isEqualTo("socket");
      assertThat(consumer.ask("take")).isEqualTo("socket");
      assertThat(consumer.ask("is-random")).as("%d bytes", size).isEqualTo("true");
    }
    assertThat(consumer.ask("calls")).contains("cuMemHostAlloc");
    assertThat(producer.ask("call 3")).isEqualTo("socket socket");

    run(consumer, "drop");
    awaitAnswer(consumer, "live", 0);
    awaitAnswer(producer, "live", 0);
    long before = Long.parseLong(producer.ask("reserved"));
    assertThat(producer.ask("put-random " + 48 * MIB)).isEqualTo("socket");
    long tensor = 52 * MIB; // With the pool's rounding.
    assertThat(Long.parseLong(producer.ask("reserved")) - before - tensor).isLessThan(12L * MIB);
  }

  @Test
  void aFailedCopyOrAFullDeviceFailsOnlyThatTransfer() throws Exception {
    Child consumer = host.start("CUDA_STAND_IN_MEMORY=" + 8 * MIB);
    String address = consumer.ask("listen " + Fixture.LOOPBACK);
    Child producer = host.connect(address);
    Child broken = host.connect(address, "CUDA_STAND_IN_FAIL=cuMemcpyAsync:214");

    assertThat(producer.ask("put-random " + 20 * MIB)).startsWith("failed: NO_ROOM");
    assertThat(broken.ask("put 1")).endsWith("cuMemcpyAsync failed: CUDA_ERROR_ECC_UNCORRECTABLE");
    run(producer, "put-late");
    assertThat(producer.ask("put-random " + 7 * MIB)).isEqualTo("socket");

    assertThat(consumer.ask("take")).isEqualTo("socket");
    assertThat(consumer.ask("is-random")).isEqualTo("true");
    run(producer, "let-go");
    assertThat(consumer.ask("take")).isEqualTo("socket");
    assertThat(consumer.ask("read")).isEqualTo("standard [7]");
    run(consumer, "drop");
    for (Child child : new Child[] {consumer, producer, broken}) {
      awaitAnswer(child, "live", 0);
    }
  }
}
