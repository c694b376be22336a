package io.hurray4j.spark;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import java.io.Serializable;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Copies one column of a batch of rows to a tensor. Immutable.
 *
 * @param rowShape the shape of an array; empty for any other type, and while it is not known
 */
record InputColumn(
    String name, int ordinal, ColumnType type, boolean mayHoldNulls, List<Long> rowShape)
    implements Serializable {
  static InputColumn of(StructType schema, String name, List<Long> rowShape) {
    List<String> names = List.of(schema.fieldNames());
    int ordinal = names.indexOf(name);
    if (ordinal < 0 || ordinal != names.lastIndexOf(name)) {
      throw new IllegalArgumentException(
          "exactly one column must be named '" + name + "'; there are " + names);
    }
    DataType sparkType = schema.fields()[ordinal].dataType();
    ColumnType type = ColumnType.of(name, sparkType);
    if (!type.isArray() && !rowShape.isEmpty()) {
      throw new IllegalArgumentException(
          "the column '" + name + "' is no array, so it takes no shape");
    }
    boolean mayHoldNulls = sparkType instanceof ArrayType array && array.containsNull();
    return new InputColumn(name, ordinal, type, mayHoldNulls, rowShape);
  }

  /** Returns whether a row's value is null, or is an array with a null in it. */
  boolean hasNull(InternalRow row) {
    if (row.isNullAt(ordinal)) {
      return true;
    }
    if (mayHoldNulls) {
      ArrayData array = row.getArray(ordinal);
      for (int i = 0, length = array.numElements(); i < length; i++) {
        if (array.isNullAt(i)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns this column with the length of {@code first}'s array, unless it has a shape. */
  InputColumn shapedLike(InternalRow first) {
    return type.isArray() && rowShape.isEmpty()
        ? new InputColumn(
            name,
            ordinal,
            type,
            mayHoldNulls,
            List.of((long) first.getArray(ordinal).numElements()))
        : this;
  }

  /** Returns the tensor of rows that have no null. The caller closes it. */
  Tensor toTensor(List<InternalRow> rows, Allocator allocator) {
    long length = rowShape.stream().reduce(1L, Math::multiplyExact);
    if (type.isArray()) {
      rows.forEach(row -> requireLength(row.getArray(ordinal).numElements(), length));
    }
    Shape shape =
        Shape.of(
            LongStream.concat(LongStream.of(rows.size()), rowShape.stream().mapToLong(size -> size))
                .toArray());
    return switch (type.element()) {
      case STRING ->
          Tensor.ofStrings(allocator, rows.stream().map(this::text).toArray(String[]::new));
      case BINARY ->
          Tensor.ofByteArrays(
              allocator, rows.stream().map(row -> row.getBinary(ordinal)).toArray(byte[][]::new));
      case BOOLEAN -> Tensor.copyOf(allocator, booleans(rows, (int) length), shape);
      case BYTE -> numbers(rows, allocator, ElementType.INT8, shape);
      case SHORT -> numbers(rows, allocator, ElementType.INT16, shape);
      case INT -> numbers(rows, allocator, ElementType.INT32, shape);
      case LONG -> numbers(rows, allocator, ElementType.INT64, shape);
      case FLOAT -> numbers(rows, allocator, ElementType.FLOAT32, shape);
      case DOUBLE -> numbers(rows, allocator, ElementType.FLOAT64, shape);
    };
  }

  private void requireLength(int found, long length) {
    if (found != length) {
      throw new IllegalArgumentException(
          "an array in the column '%s' has %s elements; the shape that was given, or else that of"
                  .formatted(name, found)
              + " the partition's first array, is "
              + rowShape);
    }
  }

  private String text(InternalRow row) {
    UTF8String text = row.getUTF8String(ordinal);
    if (!text.isValid()) {
      throw new IllegalArgumentException(
          "a string in the column '" + name + "' is not UTF-8; cast the column to binary");
    }
    return text.toString();
  }

  private boolean[] booleans(List<InternalRow> rows, int length) {
    boolean[] all = new boolean[Math.multiplyExact(rows.size(), length)];
    for (int i = 0; i < rows.size(); i++) {
      if (type.isArray()) {
        System.arraycopy(
            rows.get(i).getArray(ordinal).toBooleanArray(), 0, all, i * length, length);
      } else {
        all[i] = rows.get(i).getBoolean(ordinal);
      }
    }
    return all;
  }

  private Tensor numbers(
      List<InternalRow> rows, Allocator allocator, ElementType element, Shape shape) {
    long byteSize = shape.elementCount().longValueExact() * (element.bitWidth() / Byte.SIZE);
    try (Bytes bytes = allocator.allocateUninitialized(byteSize, BufferHandle.MIN_ALIGNMENT)) {
      try (View view = bytes.write()) {
        long at = 0;
        for (InternalRow row : rows) {
          MemorySegment values = type.isArray() ? array(row.getArray(ordinal)) : value(row);
          MemorySegment.copy(values, 0, view.segment(), at, values.byteSize());
          at += values.byteSize();
        }
      }
      return Tensor.wrap(element, shape, bytes.share());
    }
  }

  // Shared memory exists only on little-endian machines, so the bytes need no swapping.
  private MemorySegment array(ArrayData array) {
    return switch (type.element()) {
      case BYTE -> MemorySegment.ofArray(array.toByteArray());
      case SHORT -> MemorySegment.ofArray(array.toShortArray());
      case INT -> MemorySegment.ofArray(array.toIntArray());
      case LONG -> MemorySegment.ofArray(array.toLongArray());
      case FLOAT -> MemorySegment.ofArray(array.toFloatArray());
      case DOUBLE -> MemorySegment.ofArray(array.toDoubleArray());
      case BOOLEAN, STRING, BINARY -> throw new AssertionError(type);
    };
  }

  private MemorySegment value(InternalRow row) {
    return switch (type.element()) {
      case BYTE -> MemorySegment.ofArray(new byte[] {row.getByte(ordinal)});
      case SHORT -> MemorySegment.ofArray(new short[] {row.getShort(ordinal)});
      case INT -> MemorySegment.ofArray(new int[] {row.getInt(ordinal)});
      case LONG -> MemorySegment.ofArray(new long[] {row.getLong(ordinal)});
      case FLOAT -> MemorySegment.ofArray(new float[] {row.getFloat(ordinal)});
      case DOUBLE -> MemorySegment.ofArray(new double[] {row.getDouble(ordinal)});
      case BOOLEAN, STRING, BINARY -> throw new AssertionError(type);
    };
  }
}
