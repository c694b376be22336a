package io.hurray4j.runtime.cuda;

import static jcuda.driver.JCudaDriver.cuDeviceCanAccessPeer;
import static jcuda.driver.JCudaDriver.cuDeviceGet;
import static jcuda.driver.JCudaDriver.cuDeviceGetAttribute;
import static jcuda.driver.JCudaDriver.cuDeviceGetName;
import static jcuda.driver.JCudaDriver.cuDeviceTotalMem;

import java.nio.charset.StandardCharsets;
import java.util.UUID;
import jcuda.driver.CUdevice;

/**
 * The properties of a GPU that the driver reports without a context, which costs time and memory to
 * make.
 */
final class Gpu {
  private final int ordinal;
  private final Handle handle = new Handle();

  private static final class Handle extends CUdevice {
    int value() {
      return (int) getNativePointer();
    }
  }

  Gpu(int ordinal) {
    this.ordinal = ordinal;
    Codes.check("cuDeviceGet", () -> cuDeviceGet(handle, ordinal));
  }

  int ordinal() {
    return ordinal;
  }

  CUdevice handle() {
    return handle;
  }

  UUID uuid(Libcuda libcuda) {
    return libcuda.uuid(handle.value());
  }

  String name() {
    byte[] name = new byte[256];
    Codes.check("cuDeviceGetName", () -> cuDeviceGetName(name, name.length - 1, handle));
    String padded = new String(name, StandardCharsets.UTF_8);
    return padded.substring(0, padded.indexOf('\0'));
  }

  long memoryBytes() {
    long[] bytes = {0};
    Codes.check("cuDeviceTotalMem", () -> cuDeviceTotalMem(bytes, handle));
    return bytes[0];
  }

  boolean has(int attribute) {
    int[] value = {0};
    Codes.check("cuDeviceGetAttribute", () -> cuDeviceGetAttribute(value, attribute, handle));
    return value[0] != 0;
  }

  boolean canAccess(Gpu peer) {
    int[] can = {0};
    Codes.check("cuDeviceCanAccessPeer", () -> cuDeviceCanAccessPeer(can, handle, peer.handle));
    return can[0] != 0;
  }
}
