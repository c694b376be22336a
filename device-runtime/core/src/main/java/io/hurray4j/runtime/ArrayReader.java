package io.hurray4j.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.TensorDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.math.BigInteger;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;

/** Copies a tensor's elements to a Java array, or says why that would not give its values. */
final class ArrayReader {
  private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;
  private static final List<Class<?>> NARROWEST_FIRST =
      List.of(
          boolean.class, byte.class, short.class, int.class, long.class, float.class, double.class);

  /** Stores the bits of one element at an index of the array. */
  private interface Sink {
    void set(int index, long bits);
  }

  private ArrayReader() {}

  static float[] floats(Tensor tensor) {
    float[] array = new float[length(tensor, float.class)];
    LongToDoubleFunction value = Widening.toDouble(tensor.descriptor().elementType());
    read(
        tensor,
        ElementType.FLOAT32,
        JAVA_FLOAT,
        array,
        (i, bits) -> array[i] = (float) value.applyAsDouble(bits));
    return array;
  }

  static double[] doubles(Tensor tensor) {
    double[] array = new double[length(tensor, double.class)];
    LongToDoubleFunction value = Widening.toDouble(tensor.descriptor().elementType());
    read(
        tensor,
        ElementType.FLOAT64,
        JAVA_DOUBLE,
        array,
        (i, bits) -> array[i] = value.applyAsDouble(bits));
    return array;
  }

  static long[] longs(Tensor tensor) {
    long[] array = new long[length(tensor, long.class)];
    LongUnaryOperator value = Widening.toLong(tensor.descriptor().elementType());
    read(
        tensor,
        ElementType.INT64,
        JAVA_LONG,
        array,
        (i, bits) -> array[i] = value.applyAsLong(bits));
    return array;
  }

  static int[] ints(Tensor tensor) {
    int[] array = new int[length(tensor, int.class)];
    LongUnaryOperator value = Widening.toLong(tensor.descriptor().elementType());
    read(
        tensor,
        ElementType.INT32,
        JAVA_INT,
        array,
        (i, bits) -> array[i] = (int) value.applyAsLong(bits));
    return array;
  }

  static short[] shorts(Tensor tensor) {
    short[] array = new short[length(tensor, short.class)];
    LongUnaryOperator value = Widening.toLong(tensor.descriptor().elementType());
    read(
        tensor,
        ElementType.INT16,
        JAVA_SHORT,
        array,
        (i, bits) -> array[i] = (short) value.applyAsLong(bits));
    return array;
  }

  static char[] chars(Tensor tensor) {
    char[] array = new char[length(tensor, char.class)];
    LongUnaryOperator value = Widening.toLong(tensor.descriptor().elementType());
    read(
        tensor,
        ElementType.UINT16,
        JAVA_CHAR,
        array,
        (i, bits) -> array[i] = (char) value.applyAsLong(bits));
    return array;
  }

  static byte[] bytes(Tensor tensor) {
    byte[] array = new byte[length(tensor, byte.class)];
    LongUnaryOperator value = Widening.toLong(tensor.descriptor().elementType());
    read(
        tensor,
        ElementType.INT8,
        JAVA_BYTE,
        array,
        (i, bits) -> array[i] = (byte) value.applyAsLong(bits));
    return array;
  }

  static boolean[] booleans(Tensor tensor) {
    boolean[] array = new boolean[length(tensor, boolean.class)];
    read(tensor, ElementType.BOOL, JAVA_BOOLEAN, array, (i, bits) -> array[i] = bits != 0);
    return array;
  }

  /** Fills {@code array}: in one copy if the tensor is row-major and of {@code ownType}. */
  private static void read(
      Tensor tensor, ElementType ownType, ValueLayout element, Object array, Sink sink) {
    TensorDescriptor descriptor = tensor.descriptor();
    int length = descriptor.shape().elementCount().intValueExact();
    try (Bytes bytes = tensor.buffers().getFirst().toBytes();
        View view = bytes.read()) {
      if (descriptor.elementType().equals(ownType)
          && ownType.bitWidth() >= Byte.SIZE
          && descriptor.layout().equals(Layout.ROW_MAJOR)) {
        ValueLayout stored = element.withByteAlignment(1).withOrder(LITTLE_ENDIAN);
        MemorySegment.copy(view.segment(), stored, descriptor.byteOffset(), array, 0, length);
        return;
      }
      ElementCursor elements = new ElementCursor(descriptor, view.segment());
      for (int i = 0; i < length; i++) {
        sink.set(i, elements.next());
      }
    }
  }

  /** Returns the number of elements, if an array of {@code primitive} can hold their values. */
  private static int length(Tensor tensor, Class<?> primitive) {
    TensorDescriptor descriptor = tensor.descriptor();
    if (descriptor.quantization().isPresent()) {
      throw refusal(
          primitive,
          "it is quantized as "
              + descriptor.quantization().orElseThrow()
              + ", and needs dequantizing");
    }
    if (!ElementCursor.reads(descriptor.layout())) {
      throw refusal(
          primitive,
          "its layout is " + descriptor.layout() + ", not row-major, column-major or strided");
    }
    if (!Widening.fits(descriptor.elementType(), primitive)) {
      throw refusal(primitive, whyNotFitting(descriptor.elementType(), primitive));
    }
    if (descriptor.shape().isDynamic()) {
      throw refusal(primitive, "its shape " + descriptor.shape() + " is dynamic");
    }
    BigInteger count = descriptor.shape().elementCount();
    if (count.compareTo(BigInteger.valueOf(MAX_LENGTH)) > 0) {
      throw refusal(primitive, "it has " + count + " elements, and an array holds " + MAX_LENGTH);
    }
    return count.intValue();
  }

  private static String whyNotFitting(ElementType type, Class<?> primitive) {
    for (Class<?> other : NARROWEST_FIRST) {
      if (Widening.fits(type, other)) {
        String name = other.getName();
        return "its type is "
            + type
            + ", whose values are not all of type "
            + primitive
            + "; use to"
            + Character.toUpperCase(name.charAt(0))
            + name.substring(1)
            + "Array";
      }
    }
    return "its type is " + type + ", which converts to no Java type; read its bytes";
  }

  private static IllegalStateException refusal(Class<?> primitive, String why) {
    return new IllegalStateException("cannot read the tensor as " + primitive + "[]: " + why);
  }
}
