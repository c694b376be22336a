package io.hurray4j.cli.options;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.DeviceUnavailableException;
import java.util.ArrayList;
import java.util.List;

/** Opens device contexts as a command needs them, and combines them into one runtime. */
public final class OpenDevices implements AutoCloseable {
  private final List<DeviceContext> contexts = new ArrayList<>();
  private DeviceRuntime runtime;

  /** No device yet but the CPU, whose limit each device gets too. */
  public OpenDevices(Allocator host) {
    this.runtime = DeviceRuntime.on(host);
  }

  /** Opens the first device of every back end whose driver loads. */
  public static OpenDevices available(Allocator host) {
    OpenDevices devices = new OpenDevices(host);
    for (DeviceTag tag : Device.tags()) {
      try {
        devices.open(tag);
      } catch (DeviceUnavailableException notHere) {
        // Asking for it gives the reason.
      }
    }
    return devices;
  }

  /**
   * Opens the first device with {@code tag}, unless it is served already.
   *
   * @throws DeviceUnavailableException saying what is missing
   */
  public void open(DeviceTag tag) {
    if (!runtime.deviceTags().contains(tag)) {
      Device device = Device.first(tag);
      contexts.add(
          device.open(
              tag.toString(),
              Math.min(runtime.hostAllocator().limitBytes(), device.memoryBytes())));
      runtime = runtime.with(contexts.getLast());
    }
  }

  /**
   * Opens what {@code handle} needs, and throws {@link DeviceUnavailableException} if it cannot.
   */
  public void openFor(BufferHandle handle) {
    open(handle.deviceTag());
    if (handle.deviceTag().equals(DeviceTag.CPU)) {
      for (DeviceTag tag : Device.tags()) {
        try {
          if (!runtime.memoryClasses(DeviceTag.CPU).contains(handle.memoryClass())) {
            open(tag);
          }
        } catch (DeviceUnavailableException notHere) {
          // Another may have managed memory.
        }
      }
    }
    runtime.requireServed(handle);
  }

  public DeviceRuntime runtime() {
    return runtime;
  }

  @Override
  public void close() {
    contexts.forEach(DeviceContext::close);
  }
}
