package io.hurray4j.runtime;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.internal.host.ParallelCopy;
import io.hurray4j.runtime.internal.linux.Libc;
import java.lang.foreign.MemorySegment;
import java.math.BigInteger;
import java.util.List;
import java.util.function.Function;

/** Copies a tensor's elements to a Java array, or says why that would not give its values. */
final class ArrayReader {
  private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;
  private static final List<Class<?>> NARROWEST_FIRST =
      List.of(
          boolean.class, byte.class, short.class, int.class, long.class, float.class, double.class);

  private ArrayReader() {}

  static float[] floats(Tensor tensor) {
    float[] array = new float[length(tensor, float.class)];
    if (!copy(tensor, ElementType.FLOAT32, HostArray.of(array))) {
      convert(tensor, array, array.length, Float.BYTES, Conversion::toFloats);
    }
    return array;
  }

  static double[] doubles(Tensor tensor) {
    double[] array = new double[length(tensor, double.class)];
    if (!copy(tensor, ElementType.FLOAT64, HostArray.of(array))) {
      convert(tensor, array, array.length, Double.BYTES, Conversion::toDoubles);
    }
    return array;
  }

  static long[] longs(Tensor tensor) {
    long[] array = new long[length(tensor, long.class)];
    if (!copy(tensor, ElementType.INT64, HostArray.of(array))) {
      convert(tensor, array, array.length, Long.BYTES, Conversion::toLongs);
    }
    return array;
  }

  static int[] ints(Tensor tensor) {
    int[] array = new int[length(tensor, int.class)];
    if (!copy(tensor, ElementType.INT32, HostArray.of(array))) {
      convert(tensor, array, array.length, Integer.BYTES, Conversion::toInts);
    }
    return array;
  }

  static short[] shorts(Tensor tensor) {
    short[] array = new short[length(tensor, short.class)];
    if (!copy(tensor, ElementType.INT16, HostArray.of(array))) {
      convert(tensor, array, array.length, Short.BYTES, Conversion::toShorts);
    }
    return array;
  }

  static char[] chars(Tensor tensor) {
    char[] array = new char[length(tensor, char.class)];
    if (!copy(tensor, ElementType.UINT16, HostArray.of(array))) {
      convert(tensor, array, array.length, Character.BYTES, Conversion::toChars);
    }
    return array;
  }

  static byte[] bytes(Tensor tensor) {
    byte[] array = new byte[length(tensor, byte.class)];
    if (!copy(tensor, ElementType.INT8, HostArray.of(array))) {
      convert(tensor, array, array.length, Byte.BYTES, conversion -> Conversion::toBytes);
    }
    return array;
  }

  static boolean[] booleans(Tensor tensor) {
    boolean[] array = new boolean[length(tensor, boolean.class)];
    convert(tensor, array, array.length, 1, conversion -> Conversion::toBooleans);
    return array;
  }

  /** Fills {@code array} and returns true if the tensor is row-major and of {@code ownType}. */
  private static boolean copy(Tensor tensor, ElementType ownType, HostArray array) {
    TensorDescriptor descriptor = tensor.descriptor();
    if (!descriptor.elementType().equals(ownType)
        || !descriptor.layout().equals(Layout.ROW_MAJOR)) {
      return false;
    }
    long byteSize = array.segment().byteSize();
    switch (tensor.buffers().getFirst()) {
      case Bytes bytes -> {
        try (View view = bytes.read()) {
          array.readFrom(view.segment(), descriptor.byteOffset());
        }
      }
      case DeviceBuffer buffer -> {
        try (DeviceBuffer elements =
            buffer.subBuffer(
                ElementType.UINT8, byteSize == 0 ? 0 : descriptor.byteOffset(), byteSize)) {
          elements.copyTo(array.segment());
        }
      }
    }
    return true;
  }

  private static <A> void convert(
      Tensor tensor,
      A array,
      int length,
      int elementBytes,
      Function<Conversion, Conversion.Loop<A>> choice) {
    TensorDescriptor descriptor = tensor.descriptor();
    Conversion.Loop<A> loop = choice.apply(new Conversion(descriptor.elementType()));
    try (Bytes bytes = tensor.buffers().getFirst().toBytes();
        View view = bytes.read()) {
      MemorySegment data = Libc.at(view.segment().address(), view.segment().byteSize());
      ParallelCopy.run(
          length,
          elementBytes,
          (from, to) -> {
            int capacity = (int) Math.min(to - from, ElementBlock.MAX_LENGTH);
            try (ElementBlock block = new ElementBlock(descriptor, data, from, capacity)) {
              for (long at = from; at < to; at += capacity) {
                int count = (int) Math.min(capacity, to - at);
                loop.store(block.read(count), array, (int) at, count);
              }
            }
          });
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
    if (!ElementBlock.reads(descriptor.layout())) {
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
