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
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.Lendable;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import org.jspecify.annotations.Nullable;

/**
 * One descriptor on its way out, with a hold on each of its buffers. It is with the session or with
 * one worker, never both.
 */
public final class OutboundPart {
  private final TensorDescriptor descriptor;
  private final long payloadBytes;
  private final @Nullable Allocator store;
  private final @Nullable HostMemory[] onHost;
  private @Nullable DeviceBuffer @Nullable [] onDevice;
  private @Nullable Lendable @Nullable [] prepared;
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
        onDevice = onDevice == null ? new DeviceBuffer[onHost.length] : onDevice;
        onDevice[index] = device.byteSize() == 0 ? null : device.share();
      }
    }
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

  public boolean hasDeviceBuffers() {
    return onDevice != null;
  }

  /** Returns a buffer that is on a device and not empty, or else null. */
  public @Nullable DeviceBuffer onDevice(int index) {
    return onDevice == null ? null : onDevice[index];
  }

  /** Returns a buffer's host memory, which must have been loaded or staged. */
  public HostMemory onHost(int index) {
    return requireNonNull(onHost[index]);
  }

  /** Takes over a host copy of a device's buffer. */
  public void setStaged(int index, HostMemory copy) {
    onHost[index] = copy;
  }

  /** Takes over what a plane has got ready to lend, until the plane takes it back. */
  public void setPrepared(int index, Lendable loan) {
    prepared = prepared == null ? new Lendable[onHost.length] : prepared;
    prepared[index] = loan;
  }

  public Lendable takePrepared(int index) {
    Lendable loan = requireNonNull(requireNonNull(prepared)[index]);
    prepared[index] = null;
    return loan;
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
      DeviceBuffer device = onDevice(i);
      if (device != null) {
        Workers.free(device::close);
      }
      Lendable loan = prepared == null ? null : prepared[i];
      if (loan != null) {
        loan.endLease(true);
      }
    }
  }
}
