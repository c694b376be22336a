package io.hurray4j.spark;

import java.io.Serializable;
import java.util.Map;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;

/** A type of column that can be passed: a value or an array of numbers, a string, or bytes. */
record ColumnType(Element element, boolean isArray) implements Serializable {
  /** A Spark type that has a tensor's counterpart. */
  enum Element {
    BOOLEAN,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    STRING,
    BINARY
  }

  private static final Map<DataType, Element> NUMBERS =
      Map.of(
          DataTypes.BooleanType, Element.BOOLEAN,
          DataTypes.ByteType, Element.BYTE,
          DataTypes.ShortType, Element.SHORT,
          DataTypes.IntegerType, Element.INT,
          DataTypes.LongType, Element.LONG,
          DataTypes.FloatType, Element.FLOAT,
          DataTypes.DoubleType, Element.DOUBLE);

  static ColumnType of(String column, DataType type) {
    if (type instanceof StringType) {
      return new ColumnType(Element.STRING, false);
    }
    if (type.equals(DataTypes.BinaryType)) {
      return new ColumnType(Element.BINARY, false);
    }
    Element number = NUMBERS.get(type instanceof ArrayType array ? array.elementType() : type);
    if (number == null) {
      throw new IllegalArgumentException(
          "the column '%s' is %s; cast it to a boolean, an integer, a float or a double, a flat array of one, a string or binary"
              .formatted(column, type.simpleString()));
    }
    return new ColumnType(number, type instanceof ArrayType);
  }
}
