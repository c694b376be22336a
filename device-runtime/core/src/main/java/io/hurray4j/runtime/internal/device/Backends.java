package io.hurray4j.runtime.internal.device;

import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.internal.cpu.CpuDriver;
import io.hurray4j.runtime.spi.Backend;
import io.hurray4j.runtime.spi.Driver;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The back ends on the class path. Each is loaded once, and a failure is remembered. */
public final class Backends {
  private static final class Entry {
    final Backend backend;
    List<Driver> drivers = List.of();
    @Nullable String missing;

    Entry(Backend backend) {
      this.backend = backend;
    }

    synchronized List<Driver> drivers() {
      if (drivers.isEmpty() && missing == null) {
        try {
          drivers = List.copyOf(backend.load());
          missing = drivers.isEmpty() ? "its driver found no device" : null;
        } catch (DeviceUnavailableException | DeviceException | LinkageError e) {
          missing = requireNonNullElse(e.getMessage(), e.toString());
        }
      }
      if (missing != null) {
        throw new DeviceUnavailableException(
            "device " + backend.tag() + " is not available: " + missing);
      }
      return drivers;
    }
  }

  private static final SortedMap<DeviceTag, Entry> ENTRIES = discover();

  private Backends() {}

  private static SortedMap<DeviceTag, Entry> discover() {
    SortedMap<DeviceTag, Entry> entries = new TreeMap<>(Comparator.comparingInt(DeviceTag::toByte));
    entries.put(DeviceTag.CPU, new Entry(new CpuDriver()));
    for (Backend backend : ServiceLoader.load(Backend.class, Backend.class.getClassLoader())) {
      entries.putIfAbsent(backend.tag(), new Entry(backend));
    }
    return entries;
  }

  public static List<DeviceTag> tags() {
    return List.copyOf(ENTRIES.keySet());
  }

  public static List<Driver> drivers(DeviceTag tag) {
    Entry entry = ENTRIES.get(tag);
    if (entry == null) {
      throw new DeviceUnavailableException(
          "device " + tag + " has no back end here; there are back ends for " + tags());
    }
    return entry.drivers();
  }
}
