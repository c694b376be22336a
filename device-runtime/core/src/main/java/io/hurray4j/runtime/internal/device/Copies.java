package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.ParallelCopy;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.runtime.spi.Driver;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * Copies to, from and between device buffers. The caller passes its own shares, which no other
 * thread can close meanwhile.
 */
final class Copies {

  private Copies() {}

  static void between(DefaultDeviceBuffer source, DefaultDeviceBuffer target) {
    check(source.byteSize(), target, true);
    source.checkAccess(false);
    long byteSize = source.byteSize();
    DeviceAllocation from = source.allocation().peek();
    DeviceAllocation to = target.allocation().peek();
    if (from.equals(to) && Math.abs(source.offset() - target.offset()) < byteSize) {
      throw new IllegalArgumentException("the two ends of the copy overlap");
    }
    Driver here = target.context().driver();
    Driver there = source.context().driver();
    if (byteSize == 0) {
      return;
    }
    if (!here.equals(there) && !here.canReach(there)) {
      ChunkedCopy.upload(
          (chunk, at) -> {
            try (DefaultDeviceBuffer part = source.bytes(at, chunk.byteSize())) {
              download(part, chunk);
            }
          },
          target);
      return;
    }
    // Only a segment's own device is sure to reach it, and every device reaches the host's memory.
    boolean onSource = !here.equals(there) && to.isHostVisible() && !from.isHostVisible();
    DefaultDeviceStream stream = (onSource ? source : target).stream();
    stream.orderAfter((onSource ? target : source).stream());
    stream.enqueue(
        List.of(from, to),
        queue -> {
          source.recheckAccess(false);
          target.recheckAccess(true);
          source.location().copy(queue, target.location(), byteSize);
        });
    source.orderAfter(stream);
    target.orderAfter(stream);
  }

  static void upload(DefaultBytes source, DefaultDeviceBuffer target) {
    check(source.byteSize(), target, true);
    Storage storage = source.retainStorage();
    try {
      // A mapped file can be cut, and only the JVM's own reads survive that.
      if (storage.isImported()) {
        upload(storage.memory(AccessPolicy.ALLOW_COPY), target);
      } else if (storage.byteSize() > 0) {
        enqueueUpload(storage, target, () -> target.recheckAccess(true));
      }
    } finally {
      storage.release();
    }
  }

  /** Uploads to a range that is not empty, and that the caller has claimed for a mapping. */
  static void uploadClaimed(DefaultBytes source, DefaultDeviceBuffer target) {
    Storage storage = source.retainStorage();
    try {
      enqueueUpload(storage, target, () -> {});
    } finally {
      storage.release();
    }
  }

  private static void enqueueUpload(Storage source, DefaultDeviceBuffer target, Runnable recheck) {
    MemorySegment host = source.memory(AccessPolicy.ALLOW_COPY);
    DeviceAllocation allocation = target.allocation().peek();
    target.enqueue(
        List.of(source, allocation),
        queue -> {
          recheck.run();
          target.location().upload(queue, host);
        });
  }

  static void download(DefaultDeviceBuffer source, DefaultBytes target) {
    check(target.byteSize(), source, false);
    if (source.byteSize() > 0) {
      enqueueDownload(source, target, () -> source.recheckAccess(false));
    }
  }

  /** Downloads a range that is not empty, with no check that it is unmapped. */
  static void downloadClaimed(DefaultDeviceBuffer source, DefaultBytes target) {
    enqueueDownload(source, target, () -> {});
  }

  private static void enqueueDownload(
      DefaultDeviceBuffer source, DefaultBytes target, Runnable recheck) {
    DeviceAllocation allocation = source.allocation().peek();
    target.writeLater(
        AccessPolicy.ALLOW_COPY,
        storage -> {
          MemorySegment host = storage.memory(AccessPolicy.ZERO_COPY);
          return source.enqueue(
              List.of(storage, allocation),
              queue -> {
                recheck.run();
                source.location().download(queue, host);
              });
        });
  }

  static void upload(MemorySegment source, DefaultDeviceBuffer target) {
    check(source.byteSize(), target, true);
    ChunkedCopy.upload(
        (chunk, at) -> ParallelCopy.copy(source.asSlice(at, chunk.byteSize()), chunk), target);
  }

  static void download(DefaultDeviceBuffer source, MemorySegment target) {
    check(target.byteSize(), source, false);
    ChunkedCopy.download(source, target);
  }

  private static void check(long otherBytes, DefaultDeviceBuffer range, boolean isTarget) {
    long own = range.byteSize();
    if (otherBytes != own) {
      throw new IllegalArgumentException(
          "the source has "
              + (isTarget ? otherBytes : own)
              + " bytes; the target has "
              + (isTarget ? own : otherBytes));
    }
    range.checkAccess(isTarget);
  }
}
