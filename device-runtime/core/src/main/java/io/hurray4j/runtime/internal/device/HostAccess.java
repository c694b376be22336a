package io.hurray4j.runtime.internal.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer.MapMode;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.LoadFailedException;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.DefaultView;
import io.hurray4j.runtime.internal.host.LazyStorage;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.runtime.internal.linux.Libc;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/** Gives the host access to a device buffer, as a mapped view or as lazy {@link Bytes}. */
final class HostAccess {
  private HostAccess() {}

  static Bytes lazy(DefaultDeviceBuffer buffer, AbstractAllocator allocator) {
    long byteSize = buffer.byteSize();
    if (byteSize == 0) {
      return allocator.allocate(0);
    }
    allocator.admit(byteSize, 1);
    DefaultDeviceBuffer source = buffer.share();
    String name = source.toString();
    Supplier<Storage> load =
        () -> {
          try (Bytes copy = allocator.forCopies().allocateUninitialized(byteSize, 1)) {
            source.copyTo(copy);
            return ((DefaultBytes) copy).retainStorage();
          } catch (DeviceException e) {
            throw new LoadFailedException(name, e);
          }
        };
    return new DefaultBytes(new LazyStorage(allocator, byteSize, name, load, source::close));
  }

  static View map(DefaultDeviceBuffer buffer, MapMode mode, AccessPolicy policy) {
    DefaultDeviceBuffer range = buffer.share();
    try {
      range.checkAccess(mode != MapMode.READ);
      if (range.allocation().peek().isHostVisible() || range.byteSize() == 0) {
        return inPlace(range, mode);
      }
      if (policy == AccessPolicy.ZERO_COPY) {
        throw new WouldCopyException(
            "the host cannot address "
                + range.memoryClass()
                + " memory of "
                + range.context().device().tag());
      }
      return staged(range, mode);
    } catch (RuntimeException | Error failure) {
      range.close();
      throw failure;
    }
  }

  // The claim comes before the wait, so that no other thread's work can slip in between.
  private static View inPlace(DefaultDeviceBuffer range, MapMode mode) {
    DeviceAllocation.Mapping mapping = range.claim(mode != MapMode.READ);
    try {
      range.stream().synchronize();
      mapping.map(range.offset(), range.byteSize(), mode != MapMode.READ);
    } catch (RuntimeException | Error failure) {
      mapping.close();
      throw failure;
    }
    return view(
        range,
        mapping.memory(),
        mode,
        () -> {
          try (range) {
            mapping.close();
          }
        });
  }

  // The claim lasts from before the copy is read until it has been written back.
  private static View staged(DefaultDeviceBuffer range, MapMode mode) {
    DeviceAllocation.Mapping claim = range.claim(mode != MapMode.READ);
    try (DefaultBytes fresh = (DefaultBytes) Bytes.allocate(range.byteSize())) {
      if (mode == MapMode.WRITE) {
        range.stream().synchronize();
      } else {
        Copies.downloadClaimed(range, fresh);
      }
      MemorySegment memory;
      try (View loaded = fresh.write(AccessPolicy.ZERO_COPY)) {
        memory = Libc.at(loaded.segment().address(), range.byteSize());
      }
      DefaultBytes copy = (DefaultBytes) fresh.share();
      return view(
          range,
          memory,
          mode,
          () -> {
            try (range;
                claim;
                copy) {
              if (mode != MapMode.READ) {
                Copies.uploadClaimed(copy, range);
                range.stream().synchronize();
              }
            }
          });
    } catch (RuntimeException | Error failure) {
      claim.close();
      throw failure;
    }
  }

  private static View view(
      DefaultDeviceBuffer range, MemorySegment memory, MapMode mode, Runnable onClose) {
    MemoryLayout element =
        MemoryLayout.sequenceLayout(Scalars.bytesOf(range.elementType()), JAVA_BYTE);
    return new DefaultView(mode == MapMode.READ ? memory.asReadOnly() : memory, element, onClose);
  }
}
