package io.hurray4j.transport.internal.wire;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.bytes.Text;
import java.util.Set;

/**
 * The message size, layouts, devices and memory classes that the peer's hello accepts. An empty
 * list of layouts or devices rules nothing out; an empty list of classes means standard.
 */
public final class PeerCapabilities {
  private final long maxMessageBytes;
  private final Set<Integer> layouts;
  private final Set<Integer> devices;
  private final Set<Integer> memoryClasses;

  public PeerCapabilities(Message.Hello hello) {
    this.maxMessageBytes = hello.maxMessageBytes();
    this.layouts = Set.copyOf(hello.layouts());
    this.devices = Set.copyOf(hello.devices());
    this.memoryClasses =
        hello.memoryClasses().isEmpty()
            ? Set.of(MemoryClass.STANDARD.toByte())
            : Set.copyOf(hello.memoryClasses());
  }

  /** Refuses a message that begins a transfer, if its payload passes the peer's limit. */
  public void requireFits(Message message, String what) throws Refusal {
    long length = MessageCodec.payloadLength(message);
    if (length > maxMessageBytes) {
      throw new Refusal(
          Rule.MESSAGE_TOO_LARGE,
          what + " needs " + length + " bytes; the peer's limit is " + maxMessageBytes);
    }
  }

  public long maxMessageBytes() {
    return maxMessageBytes;
  }

  void requireDevice(DeviceTag device) throws Refusal {
    if (!devices.isEmpty() && !devices.contains(device.toByte())) {
      throw new Refusal(Rule.DEVICE_UNAVAILABLE, "the peer does not serve device " + device);
    }
  }

  // We do not transcode, so a request gets the stored layout: a client must expect any that we
  // list.
  public void requireLayout(int tag, RequestedPlacement placement) throws Refusal {
    boolean expected =
        placement.isRequest() && (!TagSpace.isPrivate(tag) || placement.layouts().contains(tag));
    if (!expected && !layouts.isEmpty() && !layouts.contains(tag)) {
      throw new Refusal(Rule.LAYOUT_UNAVAILABLE, "the peer does not list layout " + Text.hex(tag));
    }
  }

  /** Returns {@code descriptor} with the device, class and alignment that the peer is to get. */
  public TensorDescriptor place(TensorDescriptor descriptor, RequestedPlacement placement)
      throws Refusal {
    if (descriptor.buffers().isEmpty()) {
      return descriptor;
    }
    BufferHandle stored = descriptor.buffers().getFirst();
    DeviceTag wanted = placement.device();
    if (wanted == null) {
      requireDevice(stored.deviceTag());
      requireClass(stored.memoryClass());
      return descriptor;
    }
    // A class means something only on its own device. The handle tells the client which it got.
    boolean keepsClass =
        placement.isMetBy(stored) && memoryClasses.contains(stored.memoryClass().toByte());
    MemoryClass memoryClass = keepsClass ? stored.memoryClass() : MemoryClass.STANDARD;
    requireClass(memoryClass);
    long least =
        Math.max(
            placement.minAlignment(),
            wanted.equals(DeviceTag.CPU) ? 1 : BufferHandle.PAGE_ALIGNMENT);
    return descriptor.withBuffers(
        handle ->
            BufferHandle.of(
                handle.byteSize(),
                Math.max(handle.alignment(), least),
                wanted,
                placement.isMetBy(handle) ? handle.syncMode() : SyncMode.PRODUCER_SYNCED,
                memoryClass));
  }

  private void requireClass(MemoryClass memoryClass) throws Refusal {
    if (!memoryClasses.contains(memoryClass.toByte())) {
      throw new Refusal(Rule.DEVICE_UNAVAILABLE, "the peer does not serve class " + memoryClass);
    }
  }
}
