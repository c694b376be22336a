package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.fuzz.exchange.Specimen.Storage;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.View;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The kinds of memory that an application's tensors lie in. Each takes its own path to a peer. */
final class Homes implements AutoCloseable {
  /** The first CUDA device, which in a campaign is the stand-in's. Opening one is slow. */
  static final Optional<DeviceContext> GPU = openGpu();

  private static final long LIMIT_BYTES = 1L << 30;

  private final Oracle oracle;
  private final Allocator plain = Allocator.host("application", LIMIT_BYTES);
  private final Allocator dedicated = Allocator.shared("application's segments", LIMIT_BYTES);
  private final List<Supplier<Allocator>> pools = new ArrayList<>();

  Homes(Oracle oracle) {
    this.oracle = oracle;
  }

  private static Optional<DeviceContext> openGpu() {
    try {
      return Optional.of(Device.first(DeviceTag.CUDA).open("fuzz", LIMIT_BYTES));
    } catch (DeviceUnavailableException none) {
      return Optional.empty();
    }
  }

  /** Adds a pool that anyone may allocate from, although only its own peer can map it. */
  void addPool(Supplier<Allocator> pool) {
    pools.add(pool);
  }

  Storage dedicated() {
    return in(() -> dedicated);
  }

  /** Picks a home: mostly the connection's pool of host or GPU memory. */
  Storage pick(Recipe recipe, Supplier<Allocator> pool, Supplier<DeviceContext> gpuPool) {
    return switch (recipe.below(16)) {
      case 5 -> pools.isEmpty() ? in(pool) : in(recipe.pick(pools));
      case 6, 7 -> in(() -> plain);
      case 8, 9 -> dedicated();
      case 10 -> lazy(recipe.oneIn(4));
      case 11 -> pinned();
      case 12, 13, 14 -> GPU.isPresent() ? onGpu(gpuPool) : in(pool);
      case 15 -> GPU.isPresent() ? onGpu(GPU::get) : in(pool);
      default -> in(pool);
    };
  }

  /**
   * Returns storage from an allocator; or from a plain one while that is full, closed or unready.
   */
  Storage in(Supplier<Allocator> allocator) {
    return (handle, contents) -> {
      try {
        return filled(allocator.get().allocate(handle.byteSize(), handle.alignment()), contents);
      } catch (NoRoomException | IllegalStateException unusable) {
        return filled(plain.allocate(handle.byteSize(), handle.alignment()), contents);
      }
    };
  }

  /** Returns storage from an allocator that never closes; or from a plain one while it is full. */
  Storage inOpen(Allocator allocator) {
    return (handle, contents) -> {
      try {
        return filled(allocator.allocate(handle.byteSize(), handle.alignment()), contents);
      } catch (NoRoomException full) {
        return filled(plain.allocate(handle.byteSize(), handle.alignment()), contents);
      }
    };
  }

  /** Returns storage in a context; or in the first while that is full, closed or unready. */
  Storage onGpu(Supplier<DeviceContext> context) {
    oracle.excuse(Rule.DEVICE_UNAVAILABLE);
    return (handle, contents) -> {
      try {
        return uploaded(context.get(), contents);
      } catch (NoRoomException | IllegalStateException | DeviceUnavailableException unusable) {
        return uploaded(GPU.orElseThrow(), contents);
      }
    };
  }

  private Storage lazy(boolean fails) {
    if (fails) {
      oracle.excuse(Rule.TENSOR_REFUSED);
    }
    return (handle, contents) ->
        plain.lazy(
            handle.byteSize(),
            "a specimen",
            target -> {
              if (fails) {
                throw new IOException("on purpose");
              }
              target.copyFrom(contents);
            });
  }

  private Storage pinned() {
    oracle.excuse(Rule.DEVICE_UNAVAILABLE, Rule.NO_ROOM);
    return (handle, contents) -> {
      BufferHandle pinned =
          BufferHandle.of(
              handle.byteSize(),
              handle.alignment(),
              DeviceTag.CPU,
              SyncMode.PRODUCER_SYNCED,
              MemoryClass.HOST_PINNED);
      try {
        return filled((Bytes) DeviceRuntime.on(plain).materialize(pinned), contents);
      } catch (NoRoomException pastTheLimitOnLockedMemory) {
        return filled(plain.allocate(handle.byteSize(), handle.alignment()), contents);
      }
    };
  }

  private static Buffer filled(Bytes bytes, MemorySegment contents) {
    try (View view = bytes.write()) {
      view.segment().copyFrom(contents);
    }
    return bytes;
  }

  private static Buffer uploaded(DeviceContext context, MemorySegment contents) {
    DeviceBuffer buffer = context.allocate(ElementType.UINT8, contents.byteSize());
    buffer.copyFrom(contents);
    return buffer;
  }

  long liveCount() {
    return plain.liveCount() + dedicated.liveCount();
  }

  @Override
  public void close() {
    plain.close();
    dedicated.close();
  }
}
