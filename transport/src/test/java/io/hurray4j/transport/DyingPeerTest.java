package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.await;
import static io.hurray4j.transport.Fixture.contents;
import static io.hurray4j.transport.Fixture.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A peer in another process is killed. */
@EnabledOnOs(OS.LINUX)
class DyingPeerTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;

  private static long mappedSegments() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.contains("memfd:hurray4j"))
        .count();
  }

  @Test
  void aProducerThatIsKilledFiveTimesLeavesItsBytesAndNothingElse() throws Exception {
    TensorServer server = fixture.listen(Fixture.socketIn(directory), fixture.serverOptions);
    TensorClient survivor = fixture.connect(server);
    survivor.put("k", fixture.tensor(survivor.allocator(), random(5000))).join();
    ReceivedTensor survivors = fixture.take();
    List<Long> before = List.of(fixture.serverMemory.reservedBytes(), mappedSegments());

    for (int run = 0; run < 5; run++) {
      try (Child producer = new Child(Map.of())) {
        producer.ask("connect " + server.address());
        long crc = Long.parseLong(producer.ask("put 3000000 own " + ChildMain.MARK_STEP));
        producer.kill();
        await(() -> server.counters().connections() == 1);
        ReceivedTensor orphan = fixture.take();
        assertThat(orphan.path()).isEqualTo(TransferPath.SHARED_MEMORY);
        assertThat(ChildMain.crc(orphan.tensor().bytes(0), ChildMain.MARK_STEP)).isEqualTo(crc);
        orphan.close();
        assertThatIllegalStateException().isThrownBy(orphan.tensor().bytes(0)::read);
      }
      assertThat(List.of(fixture.serverMemory.reservedBytes(), mappedSegments())).isEqualTo(before);
    }
    assertThat(contents(survivors.tensor().bytes(0))).isEqualTo(random(5000));
  }

  @Test
  void aConsumerThatIsKilledFailsTheWaitingSendAndFreesItsHolds() throws Exception {
    Child consumer = fixture.closeLater(new Child(Map.of()));
    Address address = Address.parse(consumer.ask("listen " + Fixture.socketIn(directory)));
    TensorClient doomed = fixture.closeLater(TensorClient.connect(address, fixture.clientOptions));
    long loop = loopThread();
    try (Tensor held = fixture.tensor(doomed.allocator(), random(9))) {
      doomed.put("held", held).join();
      var unused = doomed.put("freeze", held);
    }
    Transfer<Receipt> stuck;
    try (Tensor large =
        Tensor.wrap(
            ElementType.UINT8, Shape.of(64 << 20), fixture.clientMemory.allocate(64 << 20))) {
      stuck = doomed.put("large", large);
    }
    await(() -> stuck.transferredBytes() > 0);
    // A loop that waits uses no processor time at all; one that spins never shows two equal
    // readings.
    await(
        () -> {
          long earlier = cpuAfterPause(loop);
          return cpuAfterPause(loop) == earlier;
        });
    assertThat(stuck.transferredBytes()).isLessThan(stuck.totalBytes());
    assertThat(doomed.counters().liveLeases()).isEqualTo(2);

    consumer.kill();
    assertThatThrownBy(stuck::join).hasCauseInstanceOf(IOException.class);
    doomed.whenClosed().join();
    await(() -> doomed.counters().liveLeases() == 0 && fixture.clientMemory.reservedBytes() == 0);
    TensorClient other = fixture.connect(fixture.listen(Fixture.LOOPBACK, fixture.serverOptions));
    other.put("k", fixture.tensor(other.allocator(), random(9))).join();
  }

  private static long loopThread() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("hurray4j-client"))
        .mapToLong(Thread::threadId)
        .max()
        .orElseThrow();
  }

  private static long cpuAfterPause(long thread) {
    LockSupport.parkNanos(100_000_000);
    return ManagementFactory.getThreadMXBean().getThreadCpuTime(thread);
  }
}
