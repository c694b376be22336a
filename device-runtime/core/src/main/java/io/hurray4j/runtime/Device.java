package io.hurray4j.runtime;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.internal.device.Backends;
import io.hurray4j.runtime.internal.device.DefaultDeviceContext;
import io.hurray4j.runtime.spi.Backend;
import io.hurray4j.runtime.spi.Driver;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One device of this machine. Usable from any thread; it holds nothing that needs closing. A back
 * end's driver is loaded when its tag is first asked for, and not before.
 */
public final class Device {
  private final DeviceTag tag;
  private final int index;
  private final Driver driver;

  private Device(DeviceTag tag, int index, Driver driver) {
    this.tag = tag;
    this.index = index;
    this.driver = driver;
  }

  /** Returns the tags that have a back end on the class path, whether or not its driver loads. */
  public static List<DeviceTag> tags() {
    return Backends.tags();
  }

  /**
   * Returns the preferred device with this tag.
   *
   * @throws DeviceUnavailableException saying what is missing, the same each time
   */
  public static Device first(DeviceTag tag) {
    return all(tag).getFirst();
  }

  /**
   * Returns the devices with this tag: at least one.
   *
   * @throws DeviceUnavailableException saying what is missing, the same each time
   */
  public static List<Device> all(DeviceTag tag) {
    return of(tag, Backends.drivers(tag));
  }

  /** Loads a back end of your own, which need not be on the class path as a service. */
  public static List<Device> all(Backend backend) {
    return of(backend.tag(), backend.load());
  }

  private static List<Device> of(DeviceTag tag, List<Driver> drivers) {
    return IntStream.range(0, drivers.size())
        .mapToObj(i -> new Device(tag, i, drivers.get(i)))
        .toList();
  }

  /** Returns a context that may use all of the device's memory. The caller closes it. */
  public DeviceContext open() {
    return open(tag.toString(), memoryBytes());
  }

  /** Returns a context with a name for messages, and a limit. The caller closes it. */
  public DeviceContext open(String name, long limitBytes) {
    return DefaultDeviceContext.open(this, driver, name, limitBytes);
  }

  /** Returns the tag in its buffers' handles. */
  public DeviceTag tag() {
    return tag;
  }

  /** Returns its place among the devices with its tag, which holds only in this process. */
  public int index() {
    return index;
  }

  /** Returns the name that its driver gives it. */
  public String name() {
    return driver.name();
  }

  /** Returns what identifies it in every process, if its driver says. */
  public Optional<UUID> uuid() {
    return Optional.ofNullable(driver.uuid());
  }

  /** Returns the size of its memory. */
  public long memoryBytes() {
    return driver.memoryBytes();
  }

  /** Returns the classes that it serves, the default one first. */
  public List<MemoryClass> memoryClasses() {
    return driver.memoryClasses();
  }

  /** Returns whether buffers of this class have addresses, which slots and graphs need. */
  public boolean hasAddresses(MemoryClass memoryClass) {
    return memoryClasses().contains(memoryClass) && driver.hasAddresses(memoryClass);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Device device && driver.equals(device.driver);
  }

  @Override
  public int hashCode() {
    return driver.hashCode();
  }

  @Override
  public String toString() {
    return tag + ":" + index + " (" + name() + ")";
  }
}
