package io.hurray4j.runtime.opencl;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.StableSlot;
import io.hurray4j.runtime.internal.linux.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Uses OpenCL for the first time in a JVM of its own, and prints what it finds. */
final class Probe {
  private static final Libc.Call SIGACTION =
      new Libc.Call("sigaction", JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG);

  private Probe() {}

  public static void main(String[] args) throws IOException {
    List<Long> before = handlers();
    try (DeviceContext context = Device.first(DeviceTag.OPENCL).open();
        DeviceBuffer buffer = context.allocate(ElementType.INT32, 1, MemoryClass.UNIFIED);
        StableSlot slot = context.newSlot()) {
      slot.place(buffer);
      slot.view(ElementType.INT32, 1).fill(7);
      System.out.println((int) buffer.getLong(0) / args.length);
    } catch (ArithmeticException e) {
      System.out.println(e.getMessage());
      System.out.println(
          handlers().equals(before) ? "the same handlers" : before + " became " + handlers());
    } catch (DeviceUnavailableException e) {
      System.out.println(e.getMessage());
      System.out.println(catchThrowable(() -> Device.first(DeviceTag.OPENCL)).getMessage());
    }
  }

  private static List<Long> handlers() throws IOException {
    List<Long> handlers = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment action = arena.allocate(32L * Long.BYTES, Long.BYTES);
      for (int signal = 1; signal < 32; signal++) {
        SIGACTION.invoke(signal, 0L, action.address());
        handlers.add(action.get(JAVA_LONG, 0));
      }
    }
    return handlers;
  }
}
