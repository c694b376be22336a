package io.hurray4j.cli.gpucheck;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.DeviceStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Arrays;

/** Calls libcuda as another library in the process would, on the first GPU. */
@SuppressWarnings("restricted")
final class DriverCalls {
  private static final SymbolLookup SYMBOLS =
      Linker.nativeLinker()
          .defaultLookup()
          .or(SymbolLookup.libraryLookup("libcuda.so.1", Arena.global()));
  private static final int SEMAPHORE_BYTES = 32;
  private static final int CAPTURE_MODE_GLOBAL = 0;

  private DriverCalls() {}

  static String version() {
    long version = result("cuDriverGetVersion", 0);
    return version / 1000 + "." + version % 1000 / 10;
  }

  /** Returns the free memory of the whole device. */
  static long freeBytes() {
    makeCurrent();
    try (Arena arena = Arena.ofConfined()) {
      return result("cuMemGetInfo_v2", arena.allocate(JAVA_LONG).address());
    }
  }

  /** Keeps a stream from running later work until the result has been run. */
  static Runnable stall(DeviceStream stream) {
    long semaphore = Arena.global().allocate(SEMAPHORE_BYTES, Long.BYTES).address();
    makeCurrent();
    call("sem_init", semaphore, 0, 0);
    call(
        "cuLaunchHostFunc",
        stream.unsafeHandle(),
        SYMBOLS.find("sem_wait").orElseThrow().address(),
        semaphore);
    return () -> call("sem_post", semaphore);
  }

  /** Runs {@code body} while this thread captures a graph as PyTorch does, which must succeed. */
  static void whileCapturing(DeviceStream stream, Runnable body) {
    makeCurrent();
    call("cuStreamBeginCapture_v2", stream.unsafeHandle(), CAPTURE_MODE_GLOBAL);
    body.run();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment graph = arena.allocate(JAVA_LONG);
      call("cuStreamEndCapture", stream.unsafeHandle(), graph.address());
      call("cuGraphDestroy", graph.get(JAVA_LONG, 0));
    }
  }

  private static void makeCurrent() {
    if (result("cuCtxGetCurrent", 0) == 0) {
      call("cuCtxPushCurrent_v2", result("cuDevicePrimaryCtxRetain", 0));
    }
  }

  /** Makes a call whose first argument points to its result. */
  private static long result(String function, long second) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_LONG);
      call(function, result.address(), second);
      return result.get(JAVA_LONG, 0);
    }
  }

  // On x86-64 these arguments all go in registers, and a function ignores those that it lacks.
  private static void call(String function, long... arguments) {
    long[] three = Arrays.copyOf(arguments, 3);
    int code;
    try {
      code =
          (int)
              Linker.nativeLinker()
                  .downcallHandle(
                      SYMBOLS.find(function).orElseThrow(),
                      FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG))
                  .invokeExact(three[0], three[1], three[2]);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
    if (code != 0) {
      throw new DeviceException(function, "error " + code);
    }
  }
}
