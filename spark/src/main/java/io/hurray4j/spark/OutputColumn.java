package io.hurray4j.spark;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.types.UTF8String;

/** Copies one of a batch's outputs to Spark's values. Immutable. */
record OutputColumn(String name, DataType sparkType, ColumnType type) implements Serializable {
  /**
   * Returns each row's value, by index. It does not refer to the tensor.
   *
   * @throws IllegalStateException if the tensor has other rows, or values that this type cannot
   *     hold
   */
  IntFunction<Object> read(Tensor tensor, int rows) {
    Object all = toArray(tensor);
    int count = Array.getLength(all);
    Shape shape =
        tensor.kind() == Tensor.Kind.NUMBERS ? tensor.descriptor().shape() : Shape.of(count);
    if (shape.rank() == 0 || shape.size(0) != rows || (!type.isArray() && count != rows)) {
      throw new IllegalStateException(
          "it has the shape %s, for %s rows of %s"
              .formatted(shape, rows, sparkType.simpleString()));
    }
    if (!type.isArray()) {
      return row -> Array.get(all, row);
    }
    int length = count / rows;
    return row -> {
      Object own = Array.newInstance(all.getClass().componentType(), length);
      System.arraycopy(all, row * length, own, 0, length);
      return ArrayData.toArrayData(own);
    };
  }

  private Object toArray(Tensor tensor) {
    return switch (type.element()) {
      case BOOLEAN -> tensor.toBooleanArray();
      case BYTE -> tensor.toByteArray();
      case SHORT -> tensor.toShortArray();
      case INT -> tensor.toIntArray();
      case LONG -> tensor.toLongArray();
      case FLOAT -> tensor.toFloatArray();
      case DOUBLE -> tensor.toDoubleArray();
      case STRING -> Arrays.stream(tensor.toStrings()).map(UTF8String::fromString).toArray();
      case BINARY -> tensor.toByteArrays();
    };
  }
}
