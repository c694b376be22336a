package io.hurray4j.transport.internal.store;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.DeviceCopier;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.transport.internal.connection.Workers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A store's GPU memory. What it keeps on a GPU lies in segments of its own, which every client maps
 * read-only, so a buffer from anywhere else is copied there on the device. Usable from any thread.
 */
final class StoreDevices {
  private record Pool(DeviceSharing segments, DeviceCopier copier) {}

  private final Allocator owner;
  private final Map<DeviceContext, Pool> pools = new HashMap<>();
  private boolean closed;

  /** GPU memory for the store whose host memory is {@code owner}. */
  StoreDevices(Allocator owner) {
    this.owner = owner;
  }

  /** Returns where to allocate on the device of {@code parent} what need not be copied. */
  DeviceContext context(DeviceContext parent) {
    Pool pool = poolOn(parent);
    return pool == null ? parent : pool.segments.context();
  }

  private synchronized @Nullable Pool poolOn(DeviceContext context) {
    if (closed) {
      throw new IllegalStateException("the store is closed");
    }
    return DeviceSharing.whyCannotShare(context) != null
        ? null
        : pools.computeIfAbsent(
            DeviceSharing.rootOf(context),
            root -> new Pool(DeviceSharing.forStore(root, owner), DeviceCopier.on(root)));
  }

  /** Returns whether {@link #settle} has anything to do, and so may wait for a device. */
  static boolean concerns(Update update) {
    return update.tensors().values().stream().anyMatch(parts -> !shareable(parts).isEmpty());
  }

  /** Returns the buffers that the store keeps in its GPU segments. */
  static List<DeviceBuffer> shareable(List<Tensor> parts) {
    List<DeviceBuffer> found = new ArrayList<>(0);
    for (Tensor part : parts) {
      for (Buffer buffer : part.buffers()) {
        if (buffer instanceof DeviceBuffer device
            && DeviceSharing.isShareable(device.handle())
            && DeviceSharing.whyCannotShare(device.context()) == null) {
          found.add(device);
        }
      }
    }
    return found;
  }

  /**
   * Moves the GPU buffers of {@code update} into the store's segments. It lets go of each source as
   * soon as that is copied, so a client's memory is released as it goes. It blocks.
   */
  void settle(Update update) {
    AtomicLong following = new AtomicLong();
    for (List<Tensor> parts : update.tensors().values()) {
      shareable(parts).forEach(buffer -> following.addAndGet(footprint(buffer)));
    }
    for (Map.Entry<String, List<Tensor>> entry : update.tensors().entrySet()) {
      if (!shareable(entry.getValue()).isEmpty()) {
        Workers.close(entry.setValue(settle(entry.getValue(), following)));
      }
    }
  }

  private static long footprint(DeviceBuffer buffer) {
    return Unsigned.alignUp(buffer.byteSize(), BufferHandle.PAGE_ALIGNMENT);
  }

  private List<Tensor> settle(List<Tensor> parts, AtomicLong following) {
    List<DeviceBuffer> movable = shareable(parts);
    List<Tensor> settled = new ArrayList<>(parts.size());
    List<Buffer> buffers = new ArrayList<>();
    try {
      for (Tensor part : parts) {
        for (Buffer buffer : part.buffers()) {
          buffers.add(
              buffer instanceof DeviceBuffer device && movable.contains(device)
                  ? settle(device, following.addAndGet(-footprint(device)))
                  : buffer.share());
        }
        settled.add(Tensor.wrap(CopyBatch.withTrueAlignments(part.descriptor(), buffers), buffers));
        buffers.clear();
      }
      return settled;
    } catch (RuntimeException | Error failure) {
      buffers.forEach(Buffer::close);
      settled.forEach(Tensor::close);
      throw failure;
    }
  }

  private DeviceBuffer settle(DeviceBuffer source, long followingBytes) {
    Pool pool = requireNonNull(poolOn(source.context()));
    if (pool.segments.owns(source)) {
      pool.segments.seal(source);
      return source.share();
    }
    // A page's alignment comes with a segment. A larger one is kept where it wastes little.
    BufferHandle handle = source.handle();
    if (handle.alignment() > handle.byteSize()) {
      handle = handle.withAlignment(BufferHandle.PAGE_ALIGNMENT);
    }
    DeviceLoan loan = DeviceLoan.of(source, Workers::free);
    try (DeviceBuffer copy = pool.segments.allocateInGroup(handle, followingBytes)) {
      pool.copier.copy(loan, copy);
      pool.segments.seal(copy);
      return copy.share();
    } finally {
      loan.release();
    }
  }

  /** Ends allocation. Each segment goes with its last buffer. */
  synchronized void close() {
    closed = true;
    for (Pool pool : pools.values()) {
      Workers.free(pool.copier::close);
      Workers.free(pool.segments.context()::close);
    }
  }
}
