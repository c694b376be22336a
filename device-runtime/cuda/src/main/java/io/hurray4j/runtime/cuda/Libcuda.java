package io.hurray4j.runtime.cuda;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.DeviceUnavailableException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import jcuda.driver.CUresult;

/** The driver's functions that are called before JCuda is loaded, or that JCuda cannot call. */
@SuppressWarnings("restricted")
final class Libcuda {
  private static final String FILE = "libcuda.so.1";

  private final SymbolLookup symbols;
  private final Map<String, MethodHandle> functions = new ConcurrentHashMap<>();

  private Libcuda(SymbolLookup symbols) {
    this.symbols = symbols;
  }

  static Libcuda open() {
    String platform = System.getProperty("os.name") + " " + System.getProperty("os.arch");
    if (!platform.equals("Linux amd64")) {
      throw new DeviceUnavailableException(
          "CUDA is served on Linux amd64, and this is " + platform);
    }
    try {
      return new Libcuda(SymbolLookup.libraryLookup(FILE, Arena.global()));
    } catch (IllegalArgumentException e) {
      throw new DeviceUnavailableException("no NVIDIA driver: " + FILE + " cannot be loaded");
    }
  }

  /** Returns 1000 times the major version of CUDA that it supports, plus 10 times the minor. */
  int version() {
    return readInt("cuDriverGetVersion");
  }

  /** Initializes the driver, and returns the number of devices. */
  int start() {
    int code = call("cuInit", 0);
    if (code == CUresult.CUDA_ERROR_NO_DEVICE) {
      return 0;
    }
    Codes.check("cuInit", code);
    return readInt("cuDeviceGetCount");
  }

  /** JCuda has only the first version, which gives all MIG instances of a GPU the same UUID. */
  UUID uuid(int device) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment uuid = arena.allocate(16);
      Codes.check("cuDeviceGetUuid", call("cuDeviceGetUuid_v2", uuid, device));
      ByteBuffer bytes = uuid.asByteBuffer();
      return new UUID(bytes.getLong(), bytes.getLong());
    }
  }

  /** JCuda wraps the result in a {@code ByteBuffer}, and so throws from 2 GiB on. */
  int cuMemHostAlloc(DevicePointer result, long byteSize, int flags) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment address = arena.allocate(JAVA_LONG);
      int code = call("cuMemHostAlloc", address, byteSize, flags);
      result.set(address.get(JAVA_LONG, 0));
      return code;
    }
  }

  int cuMemFreeHost(long address) {
    return call("cuMemFreeHost", address);
  }

  /** Closes a file descriptor that the driver gave out. */
  void closeDescriptor(int descriptor) {
    call("close", descriptor); // A library's lookup also finds the symbols of libc, which it needs.
  }

  private int readInt(String function) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_INT);
      Codes.check(function, call(function, result));
      return result.get(JAVA_INT, 0);
    }
  }

  /** None of these calls is frequent, so the arguments' classes can give the signature. */
  int call(String function, Object... arguments) {
    MethodHandle handle = functions.computeIfAbsent(function, name -> link(name, arguments));
    try {
      return (int) handle.invokeWithArguments(arguments);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  private MethodHandle link(String function, Object[] arguments) {
    MemoryLayout[] layouts = new MemoryLayout[arguments.length];
    for (int i = 0; i < layouts.length; i++) {
      layouts[i] =
          switch (arguments[i]) {
            case Integer ignored -> JAVA_INT;
            case Long ignored -> JAVA_LONG;
            default -> ADDRESS;
          };
    }
    MemorySegment symbol =
        symbols
            .find(function)
            .orElseThrow(() -> new DeviceUnavailableException(FILE + " lacks " + function));
    return Linker.nativeLinker().downcallHandle(symbol, FunctionDescriptor.of(JAVA_INT, layouts));
  }
}
