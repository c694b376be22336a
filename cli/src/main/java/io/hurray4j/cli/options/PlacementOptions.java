package io.hurray4j.cli.options;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceUnavailableException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --device} and {@code --class} options, which override where handles place buffers. */
public final class PlacementOptions {
  @Option(names = "--device", paramLabel = "D", description = "Place the buffers on this device.")
  Converters.@Nullable Device device;

  @Option(
      names = "--class",
      paramLabel = "C",
      description = "Place the buffers in this memory class.")
  Converters.@Nullable Memory memoryClass;

  /** Returns the handle of a buffer that we have read into memory, and so have finished writing. */
  public BufferHandle apply(BufferHandle handle) {
    if (device == null && memoryClass == null && handle.deviceTag().equals(DeviceTag.CPU)) {
      return handle;
    }
    DeviceTag target = device != null ? DeviceTag.fromByte(device.tag()) : handle.deviceTag();
    // A class means something only on its own device.
    MemoryClass kept =
        target.equals(handle.deviceTag()) ? handle.memoryClass() : MemoryClass.STANDARD;
    return BufferHandle.of(
        handle.byteSize(),
        Math.clamp(handle.alignment(), BufferHandle.PAGE_ALIGNMENT, Allocator.MAX_ALIGNMENT),
        target,
        SyncMode.PRODUCER_SYNCED,
        memoryClass != null ? MemoryClass.fromByte(memoryClass.tag()) : kept);
  }

  /** Returns {@code descriptor} as it is placed, once {@code check} has passed each handle. */
  public TensorDescriptor apply(
      TensorDescriptor descriptor, String key, Consumer<BufferHandle> check)
      throws CommandException {
    String prefix = "cannot place " + Text.quote(key) + ": ";
    try {
      TensorDescriptor placed = descriptor.withBuffers(this::apply);
      placed.buffers().forEach(check);
      return placed;
    } catch (FormatException e) {
      throw CommandException.brokenRule(prefix, e);
    } catch (DeviceUnavailableException e) {
      throw CommandException.invalid(
          prefix
              + Rule.DEVICE_UNAVAILABLE
              + ": "
              + e.getMessage()
              + "; --device and --class choose another",
          e);
    }
  }

  /** Opens what the options alone ask for, and refuses what cannot be served. */
  public void open(OpenDevices devices, String key) throws CommandException {
    apply(TensorDescriptor.of(ElementType.UINT8, 0), key, devices::openFor);
  }
}
