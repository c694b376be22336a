package io.hurray4j.codec;

import java.util.List;
import java.util.Locale;

/** A value in a file's key-value section. Immutable, equal by value. */
public sealed interface MetadataValue {
  /** The types of value. */
  enum Type {
    STRING(1),
    INT64(2),
    UINT64(3),
    FLOAT64(4),
    BOOL(5),
    BYTES(6),
    ARRAY(7);

    private final int tag;

    Type(int tag) {
      this.tag = tag;
    }

    /** Returns the wire byte. */
    public int toByte() {
      return tag;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns which kind of value this is. */
  Type type();

  /** Text. */
  record Utf8(String value) implements MetadataValue {
    @Override
    public Type type() {
      return Type.STRING;
    }
  }

  /** A signed integer. */
  record Int64(long value) implements MetadataValue {
    @Override
    public Type type() {
      return Type.INT64;
    }
  }

  /** An unsigned integer. */
  record Uint64(long value) implements MetadataValue {
    @Override
    public Type type() {
      return Type.UINT64;
    }
  }

  /** A floating-point number, whose bits are kept. */
  record Float64(double value) implements MetadataValue {
    @Override
    public Type type() {
      return Type.FLOAT64;
    }
  }

  /** True or false. */
  record Bool(boolean value) implements MetadataValue {
    @Override
    public Type type() {
      return Type.BOOL;
    }
  }

  /** Opaque bytes. */
  record Binary(OpaqueBytes value) implements MetadataValue {
    @Override
    public Type type() {
      return Type.BYTES;
    }
  }

  /** Any number of values of one type, which is not itself an array. */
  record Array(Type elementType, List<MetadataValue> values) implements MetadataValue {
    public Array {
      values = List.copyOf(values);
      if (elementType == Type.ARRAY
          || values.stream().anyMatch(value -> value.type() != elementType)) {
        throw new IllegalArgumentException("an array holds values of one type, and no arrays");
      }
    }

    @Override
    public Type type() {
      return Type.ARRAY;
    }
  }
}
