package io.hurray4j.runtime.opencl;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.linux.CValues;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongToIntFunction;
import java.util.function.LongUnaryOperator;
import org.lwjgl.opencl.CL10;
import org.lwjgl.opencl.CL20;

/** Calls OpenCL functions and checks their result codes. Pointers are passed as addresses. */
final class Cl {
  private static final Map<Integer, String> ERRORS = errorNames();

  /** A call that fills an array, and reports how many entries there are. */
  interface Lister {
    int list(int room, long entries, long count);
  }

  /** A call that fills a value, and reports its size. */
  interface Query {
    int query(long room, long value, long size);
  }

  private Cl() {}

  static void check(String call, int code) {
    if (code == CL10.CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL10.CL_OUT_OF_HOST_MEMORY) {
      throw new NoRoomException(call + " failed: " + name(code));
    }
    if (code != CL10.CL_SUCCESS) {
      throw new DeviceException(call, name(code));
    }
  }

  static String name(int code) {
    return ERRORS.getOrDefault(code, "error " + code);
  }

  /** Makes a call that returns an object, and takes where to put its code. */
  static long create(String call, LongUnaryOperator withCode) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment code = arena.allocate(JAVA_INT);
      long created = withCode.applyAsLong(code.address());
      check(call, code.get(JAVA_INT, 0));
      return created;
    }
  }

  /** Makes a call that writes a handle, or a little-endian number of up to 8 bytes. */
  static long get(String call, LongToIntFunction into) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment value = arena.allocate(JAVA_LONG);
      check(call, into.applyAsInt(value.address()));
      return value.get(JAVA_LONG, 0);
    }
  }

  /** Makes a call that reads an array of handles or sizes, and has finished with it on return. */
  static void pass(String call, LongToIntFunction with, long... values) {
    try (Arena arena = Arena.ofConfined()) {
      check(call, with.applyAsInt(CValues.longs(arena, values).address()));
    }
  }

  static String text(String call, Query query) {
    long size = get(call, out -> query.query(0, 0, out));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment text = arena.allocate(size + 1);
      check(call, query.query(size, text.address(), 0));
      return CValues.readString(text).strip();
    }
  }

  static long[] list(String call, int codeIfNone, Lister lister) {
    int count =
        (int)
            get(
                call,
                out -> {
                  int code = lister.list(0, 0, out);
                  return code == codeIfNone ? CL10.CL_SUCCESS : code;
                });
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment entries = arena.allocate((long) count * Long.BYTES, Long.BYTES);
      if (count > 0) {
        check(call, lister.list(count, entries.address(), 0));
      }
      return entries.toArray(JAVA_LONG);
    }
  }

  /** Returns {@code pattern} repeated to 16 bytes, as two little-endian words. */
  static long[] words(byte[] pattern) {
    long[] words = new long[2];
    for (int i = 0; i < 2 * Long.BYTES; i++) {
      words[i / Long.BYTES] |=
          Byte.toUnsignedLong(pattern[i % pattern.length]) << (i % Long.BYTES * Byte.SIZE);
    }
    return words;
  }

  // Error codes are the binding's only constants below -1.
  private static Map<Integer, String> errorNames() {
    Map<Integer, String> names =
        new HashMap<>(Map.of(CL10.CL_DEVICE_NOT_FOUND, "CL_DEVICE_NOT_FOUND"));
    for (Field field : CL20.class.getFields()) {
      try {
        if (field.get(null) instanceof Integer code
            && code < -1
            && !field.getName().startsWith("CL_BUILD_")) {
          names.put(code, field.getName());
        }
      } catch (IllegalAccessException e) {
        throw new LinkageError("a public constant cannot be read", e);
      }
    }
    names.put(CL10.CL_BUILD_PROGRAM_FAILURE, "CL_BUILD_PROGRAM_FAILURE");
    return names;
  }
}
