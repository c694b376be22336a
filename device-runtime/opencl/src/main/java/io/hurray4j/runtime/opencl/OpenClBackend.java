package io.hurray4j.runtime.opencl;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.spi.Backend;
import io.hurray4j.runtime.spi.Driver;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.lwjgl.opencl.CL;
import org.lwjgl.opencl.CL10;
import org.lwjgl.system.Configuration;

/** Finds the devices of every OpenCL platform, GPUs first. */
public final class OpenClBackend implements Backend {
  // The name without a version exists only where a development package is installed.
  private static final String LIBRARY = "libOpenCL.so.1";
  private static final int PLATFORM_NOT_FOUND_KHR = -1001;

  /** For {@link java.util.ServiceLoader}. */
  public OpenClBackend() {}

  @Override
  public DeviceTag tag() {
    return DeviceTag.OPENCL;
  }

  @Override
  public List<Driver> load() {
    requireLibrary();
    // LWJGL would otherwise use sun.misc.Unsafe, about which the JVM prints warnings. It has no
    // other back end for older JDKs.
    if (Runtime.version().feature() >= 25) {
      Configuration.MEMORY_BACKEND.set(Configuration.MEMORY_BACKEND.get("ffm"));
    }
    List<ClDevice> devices = SignalGuard.around(OpenClBackend::findDevices);
    if (devices.isEmpty()) {
      throw new DeviceUnavailableException(
          "no OpenCL platform has a device of version 1.2 or later; install your GPU's OpenCL"
              + " driver, or PoCL");
    }
    devices.sort(Comparator.comparing(device -> !device.isGpu()));
    return List.copyOf(devices);
  }

  // LWJGL would unpack its own library first, and then fail in a class initializer.
  @SuppressWarnings("restricted")
  private static void requireLibrary() {
    if (Libc.IS_SUPPORTED && Configuration.OPENCL_LIBRARY_NAME.get() == null) {
      try {
        var unused = SymbolLookup.libraryLookup(LIBRARY, Arena.global());
      } catch (IllegalArgumentException e) {
        throw new DeviceUnavailableException("no OpenCL loader: " + LIBRARY + " cannot be loaded");
      }
      Configuration.OPENCL_LIBRARY_NAME.set(LIBRARY);
    }
  }

  private static List<ClDevice> findDevices() {
    if (CL.getICD() == null) {
      throw new DeviceUnavailableException("LWJGL's OpenCL binding has not been created");
    }
    List<ClDevice> devices = new ArrayList<>();
    for (long platform :
        Cl.list("clGetPlatformIDs", PLATFORM_NOT_FOUND_KHR, CL10::nclGetPlatformIDs)) {
      for (long id :
          Cl.list(
              "clGetDeviceIDs",
              CL10.CL_DEVICE_NOT_FOUND,
              (room, ids, count) ->
                  CL10.nclGetDeviceIDs(platform, CL10.CL_DEVICE_TYPE_ALL, room, ids, count))) {
        if (ClDevice.isUsable(id)) {
          devices.add(new ClDevice(platform, id));
        }
      }
    }
    return devices;
  }
}
