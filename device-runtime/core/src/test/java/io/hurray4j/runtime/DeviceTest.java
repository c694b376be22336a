package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the back-end contract leaves out, since it does not depend on the back end. */
class DeviceTest {
  private final DeviceContext context = Device.first(DeviceTag.CPU).open("test", 1 << 24);

  @AfterEach
  void nothingIsLive() {
    context.close();
  }

  @Test
  void aTagWithNoBackEndIsRefusedByName() {
    assertThatThrownBy(() -> Device.first(DeviceTag.fromByte(2)))
        .isInstanceOf(DeviceUnavailableException.class)
        .hasMessage("device rocm has no back end here; there are back ends for [cpu]");
  }

  @ParameterizedTest
  @CsvSource({
    "FLOAT16, 1.0, 003c",
    "FLOAT16, 65520, 007c",
    "BFLOAT16, -2, 00c0",
    "BFLOAT16, NaN, c07f",
    "BFLOAT16, 1.00390625, 803f", // A tie goes to even.
    "BFLOAT16, 1.0039062500001, 813f", // Rounded to float first, this would be that tie.
    "FLOAT16, 1.0004882812501, 013c",
    "FLOAT32, 0.5, 0000003f",
    "INT8, -128, 80",
    "UINT16, 65535, ffff"
  })
  void aNumberIsRoundedOnce(ElementType.Named type, double value, String hex) {
    try (DeviceBuffer buffer = context.allocate(type, 1)) {
      buffer.fill(value);
      assertThat(HexFormat.of().formatHex(buffer.get(0))).isEqualTo(hex);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "INT8, 128",
    "UINT8, -1",
    "UINT64, -1",
    "INT32, 0.5",
    "INT64, 1e19",
    "INT32, NaN",
    "FLOAT8_E4M3, 1",
    "COMPLEX64, 1"
  })
  void aNumberThatTheTypeCannotHoldIsRefused(ElementType.Named type, double value) {
    try (DeviceBuffer buffer = context.allocate(type, 1)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> buffer.fill(value))
          .withMessageContaining(type.toString());
    }
  }

  @Test
  void packedTypesAreRefusedByName() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> context.allocate(ElementType.BOOL, 8))
        .withMessageContaining("bool has 1 bits");
  }

  @Test
  void aFailureInEnqueuedWorkSurfacesAtTheNextWaitAndOnlyThere() {
    try (DeviceBuffer cell = context.allocate(ElementType.UINT64, 1);
        StableSlot empty = context.unsafeSlotAt(cell.unsafeAddress())) {
      empty.view(ElementType.UINT8, 1).fill(1);
      assertThatThrownBy(context::synchronize)
          .isInstanceOf(DeviceException.class)
          .hasMessageContainingAll("replay failed", "the slot is empty");
      cell.fill(7);
      assertThat(cell.getLong(0)).isEqualTo(7);
    }
  }

  @Test
  void anotherThreadsWaitDoesNotHideAFailureFromTheThreadThatEnqueuedIt() {
    try (DeviceBuffer cell = context.allocate(ElementType.UINT64, 1);
        StableSlot empty = context.unsafeSlotAt(cell.unsafeAddress())) {
      empty.view(ElementType.UINT8, 1).fill(1);
      assertThatThrownBy(CompletableFuture.runAsync(context::synchronize)::join)
          .hasMessageContaining("the slot is empty");
      CompletableFuture.runAsync(context::synchronize).join();

      assertThatThrownBy(context::synchronize).hasMessageContaining("the slot is empty");
      context.synchronize();
    }
  }

  @Test
  void aFailedLoadHasItsCauseAndCanBeTriedAgain() {
    try (DeviceBuffer cell = context.allocate(ElementType.UINT64, 1);
        StableSlot empty = context.unsafeSlotAt(cell.unsafeAddress());
        Bytes lazy = cell.toBytes()) {
      empty.view(ElementType.UINT8, 1).fill(1);
      assertThatThrownBy(lazy::read)
          .isInstanceOf(LoadFailedException.class)
          .hasCauseInstanceOf(DeviceException.class);
      assertThat(BytesContract.contents(lazy)).containsExactly(new byte[8]);
    }
  }

  @Test
  void closingOnOneThreadWhileAnotherWorksNeverReachesFreedMemory() {
    for (int round = 0; round < 200; round++) {
      DeviceBuffer buffer = context.allocate(ElementType.INT32, 1 << 10);
      CompletableFuture<Void> worker =
          CompletableFuture.runAsync(
              () -> {
                for (int i = 0; ; i++) {
                  buffer.fill(i);
                  assertThat(buffer.getLong(9)).isEqualTo(i);
                }
              });
      buffer.stream().synchronize();
      buffer.close();
      assertThatThrownBy(worker::join).hasRootCauseMessage("the buffer is closed");
    }
  }

  @Test
  void aFileThatIsCutDuringACopyIsAnErrorOfTheCallAndReachesNoDriver(@TempDir Path directory)
      throws IOException {
    Path file = Files.write(directory.resolve("f"), new byte[1 << 16]);
    try (Bytes mapped = Bytes.mapFile(file, 0, 1 << 16);
        DeviceBuffer buffer = context.allocate(ElementType.UINT8, 1 << 16)) {
      Files.write(file, new byte[0]);
      assertThatThrownBy(
              () -> {
                buffer.copyFrom(mapped);
                context.synchronize();
              })
          .isInstanceOf(InternalError.class);
    }
  }

  @Test
  void aCopyFromABufferWhoseStreamHasClosedStillWorks() {
    try (DeviceBuffer source = context.allocate(ElementType.UINT8, 1);
        DeviceBuffer target = context.allocate(ElementType.UINT8, 1);
        DeviceStream stream = context.newStream();
        DeviceBuffer orphan = source.shareOn(stream)) {
      source.fill(3);
      Runnable close = stream::close;
      close.run();
      target.copyFrom(orphan);
      assertThat(target.getLong(0)).isEqualTo(3);
    }
  }

  @Test
  void pendingWorkIsBounded() {
    Allocator host = Allocator.host("sources", 5000 * 128);
    try (host;
        DeviceBuffer buffer = context.allocate(ElementType.UINT8, 1)) {
      for (int i = 0; i < 20_000; i++) {
        try (Bytes source = host.allocate(1)) {
          buffer.copyFrom(source);
        }
      }
      context.synchronize();
      assertThat(host.liveCount()).isZero();
    }
  }

  @Test
  @SuppressWarnings("MustBeClosedChecker") // The bytes close the arena.
  void hostMemoryIsAdoptedWithNoCopyAndNeverWritten() {
    Arena arena = Arena.ofShared();
    MemorySegment theirs = arena.allocate(128, 64).fill((byte) 4);
    try (Bytes adopted = Bytes.unsafeAdopt(theirs.address(), 128, arena::close)) {
      assertThat(BytesContract.address(adopted)).isEqualTo(theirs.address());
      assertThatThrownBy(() -> adopted.write(AccessPolicy.ZERO_COPY))
          .isInstanceOf(WouldCopyException.class);
      assertThat(arena.scope().isAlive()).isTrue();
    }
    assertThat(arena.scope().isAlive()).isFalse();
    assertThatIllegalArgumentException().isThrownBy(() -> Bytes.unsafeAdopt(8, 1, () -> {}));
  }
}
