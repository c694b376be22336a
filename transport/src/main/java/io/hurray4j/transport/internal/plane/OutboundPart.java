package io.hurray4j.transport.internal.plane;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.plane.cuda.CudaIpcPlane;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One descriptor on its way out, with a hold on each of its buffers. It is with the session or with
 * one worker, never both.
 */
public final class OutboundPart {
  /** What a worker does to a parcel. */
  public interface Work {
    void on(OutboundPart parcel) throws Refusal;
  }

  public final TensorDescriptor descriptor;
  public final long payloadBytes;
  private final @Nullable Storage[] onHost;
  private @Nullable DeviceBuffer @Nullable [] onDevice;
  private boolean isLoaded = true;

  /** What the device plane has got ready for each buffer, and not lent yet. */
  public final List<CudaIpcPlane.Loan> loans = new ArrayList<>(0);

  public OutboundPart(Tensor tensor) {
    this.descriptor = tensor.descriptor();
    this.payloadBytes = Composites.payloadBytes(descriptor);
    this.onHost = new Storage[tensor.buffers().size()];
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
        onHost[index] = ((DefaultBytes) bytes).retainStorage();
      }
      case DeviceBuffer device -> {
        onDevice = onDevice == null ? new DeviceBuffer[onHost.length] : onDevice;
        onDevice[index] = device.byteSize() == 0 ? null : device.share();
      }
    }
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
  public Storage storage(int index) {
    return requireNonNull(onHost[index]);
  }

  /** Takes over a host copy of a device's buffer. */
  public void staged(int index, Storage copy) {
    onHost[index] = copy;
  }

  /** Returns whether no buffer is lazy storage that is still to be read. */
  public boolean isLoaded() {
    return isLoaded;
  }

  /** Reads lazy buffers. It blocks. */
  public void load() {
    for (Storage storage : onHost) {
      if (storage != null) {
        storage.memory(AccessPolicy.ALLOW_COPY);
      }
    }
    isLoaded = true;
  }

  public void release() {
    for (int i = 0; i < onHost.length; i++) {
      Storage storage = onHost[i];
      if (storage != null) {
        storage.release();
      }
      DeviceBuffer device = onDevice(i);
      if (device != null) {
        Workers.free(device::close);
      }
    }
    loans.forEach(loan -> loan.endLease(true));
  }
}
