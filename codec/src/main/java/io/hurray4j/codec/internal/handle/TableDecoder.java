package io.hurray4j.codec.internal.handle;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The wire layout of a buffer table, a count byte and then the handles, and its rules. */
public final class TableDecoder {
  private TableDecoder() {}

  /** Returns the size of a table of {@code count} handles, which is also where the next starts. */
  public static int length(int count) {
    return 1 + count * BufferHandle.BYTES;
  }

  /** Copies as much of the table at {@code index} as the source holds. */
  public static byte[] copy(ByteBuffer source, int index) {
    int remaining = LittleEndian.remaining(index, source.limit());
    int declared = remaining == 0 ? 0 : length(Byte.toUnsignedInt(source.get(index)));
    byte[] bytes = new byte[Math.min(remaining, declared)];
    source.get(index, bytes);
    return bytes;
  }

  /** Reports every fault of the table at {@code start}, with offsets into {@code bytes}. */
  public static void check(byte[] bytes, int start, FindingSink sink) {
    if (start == bytes.length) {
      sink.report(Rule.TABLE_TRUNCATED, start, "a table needs its count byte; found no bytes");
      return;
    }
    int count = Byte.toUnsignedInt(bytes[start]);
    DeviceTag device = null;
    MemoryClass memoryClass = null;
    for (int i = 0; i < count; i++) {
      int at = start + length(i);
      if (bytes.length - at < BufferHandle.BYTES) {
        String needs = "a table of " + count + " handles needs " + length(count) + " bytes";
        sink.report(
            Rule.TABLE_TRUNCATED, bytes.length, needs + "; found " + (bytes.length - start));
        return;
      }
      long fields = LittleEndian.getLong(bytes, at + Long.BYTES);
      HandleRules.check(LittleEndian.getLong(bytes, at), fields, at, sink);
      device =
          agree(
              device,
              HandleTags.DEVICES.find(HandleLayout.device(fields)),
              Rule.MIXED_DEVICES,
              at + HandleLayout.DEVICE,
              sink);
      memoryClass =
          agree(
              memoryClass,
              HandleTags.CLASSES.find(HandleLayout.memoryClass(fields)),
              Rule.MIXED_MEMORY_CLASSES,
              at + HandleLayout.MEMORY_CLASS,
              sink);
    }
  }

  /** Returns the handles of a table in which {@link #check} found no error. */
  public static List<BufferHandle> handles(byte[] bytes, int start) {
    BufferHandle[] handles = new BufferHandle[Byte.toUnsignedInt(bytes[start])];
    for (int i = 0; i < handles.length; i++) {
      handles[i] = BufferHandle.decode(bytes, start + length(i));
    }
    return List.of(handles);
  }

  /** Returns the table's tag: the first assigned one. An unassigned tag was reported already. */
  private static <T> @Nullable T agree(
      @Nullable T first, @Nullable T found, Rule rule, int offset, FindingSink sink) {
    if (first == null) {
      return found;
    }
    if (found != null && !found.equals(first)) {
      sink.report(
          rule,
          offset,
          "this buffer is " + found + " and an earlier one " + first + "; a tensor's must agree");
    }
    return first;
  }
}
