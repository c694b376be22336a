package io.hurray4j.transport.internal.plane;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * One descriptor on its way out, with a hold on each of its buffers. It is with the session or with
 * one worker, never both.
 */
public final class OutboundPart {
  /** What a plane keeps while it sends one buffer over several turns. */
  public interface Progress {
    void discard();
  }

  private final TensorDescriptor descriptor;
  private final long payloadBytes;
  private final @Nullable Allocator store;
  private final @Nullable HostMemory[] onHost;
  private @Nullable DeviceLoan @Nullable [] onDevice;
  private @Nullable Progress progress;
  private boolean isLoaded = true;

  /**
   * Takes a hold on each buffer of {@code tensor}.
   *
   * @param store the allocator of a store whose client the peer is, or null
   */
  public OutboundPart(Tensor tensor, @Nullable Allocator store) {
    this.descriptor = tensor.descriptor();
    this.payloadBytes = Composites.payloadBytes(descriptor);
    this.store = store;
    this.onHost = new HostMemory[tensor.buffers().size()];
    try {
      for (int i = 0; i < onHost.length; i++) {
        hold(i, tensor.buffers().get(i));
      }
    } catch (RuntimeException | Error failure) {
      release();
      throw failure;
    }
  }

  private void hold(int index, Buffer buffer) {
    switch (buffer) {
      case Bytes bytes -> {
        isLoaded &= bytes.isResident();
        onHost[index] = HostMemory.hold(bytes);
      }
      case DeviceBuffer device -> {
        onDevice = onDevice == null ? new DeviceLoan[onHost.length] : onDevice;
        onDevice[index] = device.byteSize() == 0 ? null : lend(device);
      }
    }
  }

  private static DeviceLoan lend(DeviceBuffer buffer) {
    return Workers.currentExecutor() == null
        ? DeviceLoan.polling(buffer, Workers::free)
        : DeviceLoan.of(buffer, Workers::free);
  }

  public TensorDescriptor descriptor() {
    return descriptor;
  }

  public long payloadBytes() {
    return payloadBytes;
  }

  /** Returns whether the peer may see everything else that {@code allocator} has packed. */
  public boolean isFromStore(@Nullable Allocator allocator) {
    return store != null && store.equals(allocator);
  }

  public int bufferCount() {
    return onHost.length;
  }

  public BufferHandle handle(int index) {
    return descriptor.buffers().get(index);
  }

  /** Returns work on a device that writes one of its buffers and has not succeeded, or null. */
  public @Nullable CompletableFuture<?> pendingWrite() {
    for (int i = 0; onDevice != null && i < onDevice.length; i++) {
      DeviceLoan buffer = onDevice[i];
      if (buffer != null && buffer.whenReady().state() != Future.State.SUCCESS) {
        return buffer.whenReady();
      }
    }
    return null;
  }

  /** Returns a buffer that is on a device and not empty, or else null. */
  public @Nullable DeviceLoan onDevice(int index) {
    return onDevice == null ? null : onDevice[index];
  }

  /** Returns a buffer's host memory, which must have been loaded. */
  public HostMemory onHost(int index) {
    return requireNonNull(onHost[index]);
  }

  public @Nullable Progress progress() {
    return progress;
  }

  /**
   * Takes over a plane's state, which is discarded if the part is released before it is cleared.
   */
  public void setProgress(@Nullable Progress current) {
    progress = current;
  }

  /** Returns whether no buffer is lazy storage that is still to be read. */
  public boolean isLoaded() {
    return isLoaded;
  }

  /** Reads lazy buffers. It blocks. */
  public void load() {
    for (HostMemory memory : onHost) {
      if (memory != null) {
        memory.memory(AccessPolicy.ALLOW_COPY);
      }
    }
    isLoaded = true;
  }

  public void release() {
    for (int i = 0; i < onHost.length; i++) {
      HostMemory memory = onHost[i];
      if (memory != null) {
        memory.release();
      }
      DeviceLoan device = onDevice(i);
      if (device != null) {
        device.release();
      }
    }
    if (progress != null) {
      progress.discard();
    }
  }
}
