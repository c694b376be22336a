package io.hurray4j.runtime.cuda.standin;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.runtime.internal.linux.CValues;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Calls the driver as another library would, with the first device's context current. */
@SuppressWarnings("restricted")
public final class Raw implements AutoCloseable {
  private static final SymbolLookup LIBCUDA =
      SymbolLookup.libraryLookup("libcuda.so.1", Arena.global());

  private final Arena arena = Arena.ofAuto();
  private final MemorySegment result = arena.allocate(JAVA_LONG);
  private final List<MemorySegment> kept = new ArrayList<>();

  public Raw() {
    call("cuInit", 0);
    call("cuCtxPushCurrent_v2", get("cuDevicePrimaryCtxRetain", 0));
  }

  /** Returns the call's code. Every argument goes in an integer register. */
  public int code(String function, long... arguments) {
    MemoryLayout[] layouts =
        Collections.nCopies(arguments.length, JAVA_LONG).toArray(MemoryLayout[]::new);
    try {
      return (int)
          Linker.nativeLinker()
              .downcallHandle(
                  LIBCUDA.find(function).orElseThrow(), FunctionDescriptor.of(JAVA_INT, layouts))
              .invokeWithArguments(Arrays.stream(arguments).boxed().toList());
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  public void call(String function, long... arguments) {
    assertThat(code(function, arguments)).as(function).isZero();
  }

  /** Makes a call whose first argument points to its result. */
  public long get(String function, long... others) {
    long[] arguments = new long[others.length + 1];
    arguments[0] = result.fill((byte) 0).address();
    System.arraycopy(others, 0, arguments, 1, others.length);
    call(function, arguments);
    return result.get(JAVA_LONG, 0);
  }

  /** Returns the address of a struct of these fields. */
  public long struct(int... fields) {
    kept.add(CValues.ints(arena, fields));
    return kept.getLast().address();
  }

  /** Keeps a stream busy. */
  public void sleep(long stream, long millis) {
    long usleep = Linker.nativeLinker().defaultLookup().find("usleep").orElseThrow().address();
    call("cuLaunchHostFunc", stream, usleep, millis * 1000);
  }

  @Override
  public void close() {
    get("cuCtxPopCurrent_v2");
  }
}
