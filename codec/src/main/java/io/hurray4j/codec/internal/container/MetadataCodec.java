package io.hurray4j.codec.internal.container;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Output;
import io.hurray4j.codec.internal.bytes.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A file's key-value section: a count u32, then for each a key, a type u8 and a value. */
final class MetadataCodec {
  private static final List<MetadataValue.Type> TYPES = List.of(MetadataValue.Type.values());
  private static final MetadataValue TRUE = new MetadataValue.Bool(true);
  private static final MetadataValue FALSE = new MetadataValue.Bool(false);

  // In a list that is growing, and then in its copy.
  private static final int REFERENCE_BYTES = 12;

  private MetadataCodec() {}

  static byte[] encode(Map<String, MetadataValue> metadata) {
    Output out = new Output().u32(metadata.size());
    metadata.forEach(
        (key, value) -> write(out.name(Text.encode(key)).u8(value.type().toByte()), value));
    byte[] bytes = out.toArray();
    read(
        new Cursor(bytes, "the metadata", Rule.SECTION_LENGTH_MISMATCH, FindingSink.THROWING),
        null,
        new HeapBudget(Limits.defaults().withMaxHeapBytes(Long.MAX_VALUE)));
    return bytes;
  }

  private static void write(Output out, MetadataValue value) {
    if (value instanceof MetadataValue.Utf8 text) {
      out.sized(Text.encode(text.value()));
    } else if (value instanceof MetadataValue.Int64 number) {
      out.u64(number.value());
    } else if (value instanceof MetadataValue.Uint64 number) {
      out.u64(number.value());
    } else if (value instanceof MetadataValue.Float64 number) {
      out.f64(number.value());
    } else if (value instanceof MetadataValue.Bool bool) {
      out.bool(bool.value());
    } else if (value instanceof MetadataValue.Binary bytes) {
      out.sized(bytes.value().toArray());
    } else if (value instanceof MetadataValue.Array array) {
      out.u8(array.elementType().toByte()).u32(array.values().size());
      array.values().forEach(element -> write(out, element));
    }
  }

  /** Checks the section, and keeps its values only if there is a map to put them {@code into}. */
  static void read(Cursor in, @Nullable Map<String, MetadataValue> into, HeapBudget heap) {
    Set<String> keys = new HashSet<>();
    for (long left = in.u32(); left > 0; left--) {
      String key = in.name("the key", keys);
      take(in, heap, 2L * HeapBudget.MAP_ENTRY_BYTES + HeapBudget.bytesOf(key));
      MetadataValue value =
          readValue(in, readType(in, MetadataValue.Type.ARRAY), into != null, heap);
      if (into != null) {
        into.put(key, value);
      }
    }
  }

  // A private type has no length, so there is no reading past one.
  private static MetadataValue.Type readType(Cursor in, MetadataValue.Type last) {
    int tag = in.u8();
    if (tag < 1 || tag > last.toByte()) {
      throw in.stop(
          Rule.METADATA_TAG_INVALID,
          in.position() - 1,
          "a value's type is " + Text.hex(tag) + "; here it must be from 1 to " + last.toByte());
    }
    return TYPES.get(tag - 1);
  }

  private static MetadataValue readValue(
      Cursor in, MetadataValue.Type type, boolean keep, HeapBudget heap) {
    if (keep) {
      take(in, heap, type == MetadataValue.Type.BOOL ? REFERENCE_BYTES : REFERENCE_BYTES + 24);
    }
    return switch (type) {
      case STRING -> new MetadataValue.Utf8(in.text(length(in, keep, heap), "the string"));
      case INT64 -> new MetadataValue.Int64(in.u64());
      case UINT64 -> new MetadataValue.Uint64(in.u64());
      case FLOAT64 -> new MetadataValue.Float64(in.f64());
      case BOOL -> in.bool("a boolean") ? TRUE : FALSE;
      case BYTES -> new MetadataValue.Binary(OpaqueBytes.copyOf(in.bytes(length(in, keep, heap))));
      case ARRAY -> {
        MetadataValue.Type elementType = readType(in, MetadataValue.Type.BYTES);
        List<MetadataValue> values = new ArrayList<>();
        for (long left = in.u32(); left > 0; left--) {
          MetadataValue element = readValue(in, elementType, keep, heap);
          if (keep) {
            values.add(element);
          }
        }
        yield new MetadataValue.Array(elementType, values);
      }
    };
  }

  /** Reads the length of a string or of bytes, which are copied once more as they are decoded. */
  private static long length(Cursor in, boolean keep, HeapBudget heap) {
    long length = in.u32();
    long bytes = length > in.remaining() ? 0 : 24 + length; // Reading it reports one too long.
    take(in, heap, 2 * bytes);
    heap.release(keep ? 0 : 2 * bytes);
    return length;
  }

  private static void take(Cursor in, HeapBudget heap, long bytes) {
    if (!heap.take(bytes)) {
      throw in.stop(Rule.LIMIT_EXCEEDED, in.position(), heap.refusal("the metadata"));
    }
  }
}
