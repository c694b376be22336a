package io.hurray4j.runtime.cuda;

import static io.hurray4j.codec.MemoryClass.PEER;
import static io.hurray4j.codec.MemoryClass.STANDARD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.cuda.standin.Scope;
import io.hurray4j.runtime.cuda.standin.StandIn;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Segments;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(StandIn.class)
class SegmentsTest {
  private static final long SIZE = 4 << 20;
  private static final byte[] PATTERN = Scope.counting(16);

  private Scope scope;
  private Segments segments;
  private int descriptor;

  /** Leaves only the descriptor of a segment that ends in the pattern. */
  @BeforeEach
  void export() {
    scope = new Scope();
    segments = scope.driver.segments();
    Segments.Created created = segments.create(STANDARD, SIZE);
    scope.queue.fill(created.memory(), SIZE - 16, 16, PATTERN);
    scope.queue.synchronize();
    created.memory().free();
    descriptor = created.descriptor();
  }

  @AfterEach
  void close() {
    Libc.close(descriptor);
    scope.close();
  }

  private Memory map(MemoryClass memoryClass, boolean writable) {
    return scope.keep(segments.map(descriptor, memoryClass, SIZE, writable));
  }

  @Test
  void aDescriptorKeepsTheMemoryAndItsMappingsShareIt() {
    Memory writer = map(STANDARD, true);
    Memory reader = map(STANDARD, false);
    scope.write(writer, PATTERN);

    assertThat(reader.address() % segments.granularity()).isZero();
    assertThat(scope.read(reader, SIZE - 16, 16)).isEqualTo(PATTERN);
    assertThat(scope.read(reader, 0, 16)).isEqualTo(PATTERN);
  }

  @Test
  void noKindOfWorkCanWriteAReadOnlyMapping() {
    Memory reader = map(STANDARD, false);
    Runnable[] writes = {
      () -> scope.queue.fill(reader, SIZE - 16, 16, new byte[1]),
      () -> scope.queue.fill(reader, SIZE - 16, 16, Scope.counting(8)),
      () -> scope.queue.copy(reader, 0, reader, SIZE - 16, 16)
    };
    for (Runnable write : writes) {
      write.run();
      assertThatThrownBy(scope.queue::synchronize).hasMessageEndingWith("ILLEGAL_ADDRESS");
      assertThat(StandIn.violations()).singleElement().asString().endsWith("a read-only mapping");
    }
    assertThat(scope.read(reader, SIZE - 16, 16)).isEqualTo(PATTERN);
  }

  @Test
  void onlyThePeerClassIsOpenToAnotherDevice() {
    try (Scope other = new Scope(StandIn.device(1))) {
      other.queue.fill(map(PEER, true), 0, 16, PATTERN);
      other.queue.synchronize();

      other.queue.fill(map(STANDARD, true), 0, 16, PATTERN);
      assertThatThrownBy(other.queue::synchronize).hasMessageEndingWith("ILLEGAL_ADDRESS");
      assertThat(StandIn.violations()).singleElement().asString().endsWith("has no access to");
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -SIZE, SIZE + 1, SIZE / 2, SIZE * 2})
  void aWrongSizeIsRefusedAndLeavesTheDescriptorUsable(long size) {
    assertThatThrownBy(() -> segments.map(descriptor, STANDARD, size, true))
        .isInstanceOf(DeviceException.class)
        .hasMessageStartingWith("cuMemMap failed");
    assertThat(scope.read(map(STANDARD, true), SIZE - 16, 16)).isEqualTo(PATTERN);
  }

  @Test
  void aDescriptorOfSomethingElseIsRefused() {
    assertThatThrownBy(() -> segments.map(0, STANDARD, SIZE, true))
        .hasMessage("cuMemImportFromShareableHandle failed: CUDA_ERROR_INVALID_VALUE");
  }

  @Test
  void aFullDeviceIsRefusedByName() {
    assertThatThrownBy(() -> segments.create(STANDARD, 2 * scope.driver.memoryBytes()))
        .isInstanceOf(NoRoomException.class)
        .hasMessage("no room on Stand-in GPU A: cuMemCreate failed: CUDA_ERROR_OUT_OF_MEMORY");
  }
}
