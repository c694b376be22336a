package io.hurray4j.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Tensor.Kind;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * Reads and writes string tensors, which {@code spec/text.md} describes: {@code uint8} of shape
 * {@code [1, 1, 1, 1, 1, 1, 1, size]}.
 *
 * <pre>
 *  0  magic    8 bytes
 *  8  count    int64
 * 16  offsets  int64[count + 1]
 *     data
 * </pre>
 */
final class Strings {
  private static final int RANK = 8;
  private static final long COUNT = 8;
  private static final long OFFSETS = 16;
  private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;
  private static final ValueLayout.OfLong INT64 = JAVA_LONG_UNALIGNED.withOrder(LITTLE_ENDIAN);
  private static final long TEXT_MAGIC = magic("HRRYUTF8");
  private static final long BYTES_MAGIC = magic("HRRYBLOB");

  private Strings() {}

  private static long magic(String ascii) {
    return MemorySegment.ofArray(ascii.getBytes(US_ASCII)).get(INT64, 0);
  }

  private static long dataStart(long count) {
    return OFFSETS + (count + 1) * Long.BYTES;
  }

  static Tensor ofText(Allocator allocator, String[] strings) {
    byte[][] encoded = new byte[strings.length][];
    for (int i = 0; i < strings.length; i++) {
      try {
        encoded[i] = Text.encode(requirePresent(strings[i], i));
      } catch (IllegalArgumentException notText) {
        throw new IllegalArgumentException("string " + i + ": " + notText.getMessage(), notText);
      }
    }
    return write(allocator, TEXT_MAGIC, encoded);
  }

  static Tensor ofBytes(Allocator allocator, byte[][] strings) {
    return write(allocator, BYTES_MAGIC, strings.clone());
  }

  private static Tensor write(Allocator allocator, long magic, byte[][] strings) {
    long data = dataStart(strings.length);
    long size = data;
    for (int i = 0; i < strings.length; i++) {
      size += requirePresent(strings[i], i).length;
    }
    Bytes bytes = allocator.allocateUninitialized(size, BufferHandle.MIN_ALIGNMENT);
    try (View view = bytes.write(AccessPolicy.ZERO_COPY)) {
      MemorySegment target = view.segment();
      target.set(INT64, 0, magic);
      target.set(INT64, COUNT, strings.length);
      target.set(INT64, OFFSETS, 0);
      long end = 0;
      for (int i = 0; i < strings.length; i++) {
        MemorySegment.copy(strings[i], 0, target, JAVA_BYTE, data + end, strings[i].length);
        end += strings[i].length;
        target.set(INT64, OFFSETS + (i + 1L) * Long.BYTES, end);
      }
    }
    return Tensor.wrap(ElementType.UINT8, Shape.of(1, 1, 1, 1, 1, 1, 1, size), bytes);
  }

  private static <T> T requirePresent(T string, int index) {
    if (string == null) {
      throw new NullPointerException("string " + index + " is null");
    }
    return string;
  }

  static Kind kindOf(Tensor tensor) {
    if (!hasTheShape(tensor.descriptor()) || !(tensor.buffers().getFirst() instanceof Bytes)) {
      return Kind.NUMBERS;
    }
    try (View view = tensor.bytes(0).read()) {
      long magic = elements(tensor, view).get(INT64, 0);
      return magic == TEXT_MAGIC ? Kind.TEXT : magic == BYTES_MAGIC ? Kind.BYTES : Kind.NUMBERS;
    }
  }

  private static boolean hasTheShape(TensorDescriptor descriptor) {
    Shape shape = descriptor.shape();
    if (shape.rank() != RANK) {
      return false;
    }
    for (int axis = 0; axis < RANK - 1; axis++) {
      if (shape.size(axis) != 1) {
        return false;
      }
    }
    return shape.size(RANK - 1) >= COUNT
        && descriptor.elementType().equals(ElementType.UINT8)
        && descriptor.layout().equals(Layout.ROW_MAJOR)
        && descriptor.quantization().isEmpty();
  }

  private static MemorySegment elements(Tensor tensor, View view) {
    TensorDescriptor descriptor = tensor.descriptor();
    return view.segment().asSlice(descriptor.byteOffset(), descriptor.shape().size(RANK - 1));
  }

  /** Returns {@code tensor}, unless it is a string tensor. */
  static Tensor requireNumbers(Tensor tensor) {
    return switch (kindOf(tensor)) {
      case NUMBERS -> tensor;
      case TEXT -> throw new IllegalStateException("the tensor holds text; use toStrings");
      case BYTES ->
          throw new IllegalStateException("the tensor holds byte strings; use toByteArrays");
    };
  }

  static String[] toText(Tensor tensor) {
    byte[][] encoded = toBytes(tensor);
    if (encoded.length > 0 && kindOf(tensor) == Kind.BYTES) {
      throw new IllegalStateException("the tensor holds byte strings; use toByteArrays");
    }
    String[] strings = new String[encoded.length];
    long at = dataStart(encoded.length);
    for (int i = 0; i < strings.length; i++) {
      String string = Text.decode(encoded[i]);
      if (string == null) {
        throw refusal(Rule.TEXT_NOT_UTF8, at, "string " + i + " is not UTF-8");
      }
      strings[i] = string;
      at += encoded[i].length;
    }
    return strings;
  }

  static byte[][] toBytes(Tensor tensor) {
    if (kindOf(tensor) == Kind.NUMBERS) {
      TensorDescriptor descriptor = tensor.descriptor();
      throw new IllegalStateException(
          "the tensor holds numbers, not strings: "
              + descriptor.elementType()
              + " "
              + descriptor.shape());
    }
    try (View view = tensor.bytes(0).read()) {
      return read(elements(tensor, view));
    }
  }

  // Each offset is read once, since a peer may still be writing to the memory.
  private static byte[][] read(MemorySegment source) {
    long size = source.byteSize();
    long count = size < dataStart(0) ? -1 : source.get(INT64, COUNT);
    if (count < 0 || count > (size - dataStart(0)) / Long.BYTES) {
      throw refusal(
          Rule.POINTERS_INVALID, COUNT, size + " bytes do not hold the count and its offsets");
    }
    MemorySegment data = source.asSlice(dataStart(count));
    long start = source.get(INT64, OFFSETS);
    if (start != 0) {
      throw refusal(Rule.POINTERS_INVALID, OFFSETS, "string 0 starts at " + start + ", not 0");
    }
    byte[][] strings = new byte[arrayLength(count)][];
    for (int i = 0; i < strings.length; i++) {
      long at = OFFSETS + (i + 1L) * Long.BYTES;
      long end = source.get(INT64, at);
      if (end < start || end > data.byteSize()) {
        throw refusal(
            Rule.POINTERS_INVALID,
            at,
            "string %d is from %d to %d; the data has %d bytes"
                .formatted(i, start, end, data.byteSize()));
      }
      strings[i] = new byte[arrayLength(end - start)];
      MemorySegment.copy(data, JAVA_BYTE, start, strings[i], 0, strings[i].length);
      start = end;
    }
    if (start != data.byteSize()) {
      throw refusal(
          Rule.POINTERS_INVALID,
          dataStart(count) - Long.BYTES,
          "the last string ends at " + start + "; the data has " + data.byteSize() + " bytes");
    }
    return strings;
  }

  private static int arrayLength(long length) {
    if (length > MAX_LENGTH) {
      throw new IllegalStateException("no array has " + length + " elements");
    }
    return (int) length;
  }

  private static FormatException refusal(Rule rule, long offset, String message) {
    return new FormatException(new Finding(rule, offset, message));
  }
}
