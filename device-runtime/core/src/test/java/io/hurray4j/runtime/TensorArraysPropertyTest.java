package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** Tensors from and to Java arrays, for any values, shapes and strides. */
class TensorArraysPropertyTest {
  private static void assertRoundTrip(
      Tensor tensor, ElementType type, Function<Tensor, Object> reader, Object values) {
    try (tensor) {
      assertThat(tensor.descriptor().elementType()).isEqualTo(type);
      assertThat(reader.apply(tensor)).isEqualTo(values);
    }
  }

  @Property(tries = 100)
  void everyPrimitiveArrayComesBack(
      @ForAll boolean[] booleans,
      @ForAll byte[] bytes,
      @ForAll short[] shorts,
      @ForAll char[] chars,
      @ForAll int[] ints,
      @ForAll long[] longs,
      @ForAll float[] floats,
      @ForAll double[] doubles) {
    try (Allocator from = Allocator.host("test", 1 << 20)) {
      assertRoundTrip(
          Tensor.copyOf(from, booleans, Shape.of(booleans.length)),
          ElementType.BOOL,
          Tensor::toBooleanArray,
          booleans);
      assertRoundTrip(
          Tensor.copyOf(from, bytes, Shape.of(bytes.length)),
          ElementType.INT8,
          Tensor::toByteArray,
          bytes);
      assertRoundTrip(
          Tensor.copyOf(from, shorts, Shape.of(1, shorts.length)),
          ElementType.INT16,
          Tensor::toShortArray,
          shorts);
      assertRoundTrip(
          Tensor.copyOf(from, chars, Shape.of(chars.length, 1)),
          ElementType.UINT16,
          Tensor::toCharArray,
          chars);
      assertRoundTrip(
          Tensor.copyOf(from, ints, Shape.of(ints.length)),
          ElementType.INT32,
          Tensor::toIntArray,
          ints);
      assertRoundTrip(
          Tensor.copyOf(from, longs, Shape.of(longs.length)),
          ElementType.INT64,
          Tensor::toLongArray,
          longs);
      assertRoundTrip(
          Tensor.copyOf(from, floats, Shape.of(floats.length)),
          ElementType.FLOAT32,
          Tensor::toFloatArray,
          floats);
      assertRoundTrip(
          Tensor.copyOf(from, doubles, Shape.of(doubles.length)),
          ElementType.FLOAT64,
          Tensor::toDoubleArray,
          doubles);
      assertThat(from.allocationCount()).isEqualTo(8);
    }
  }

  @Provide
  Arbitrary<String> types() {
    return Arbitraries.of(
        "BOOL", "INT2", "UINT2", "INT4", "UINT4", "INT8", "UINT8", "INT16", "UINT16", "INT32",
        "UINT32", "INT64", "FLOAT32");
  }

  @Property(tries = 500)
  void elementsComeInRowMajorOrderFromAnyStridesAndOffset(
      @ForAll("types") String typeName,
      @ForAll @Size(max = 4) List<@IntRange(max = 4) Integer> sizes,
      @ForAll @IntRange(max = 2) int order,
      @ForAll Random random) {
    ElementType type = ElementType.Named.valueOf(typeName);
    int width = (int) type.bitWidth();
    List<Long> strides = new ArrayList<>();
    for (int axis = 0; axis < sizes.size(); axis++) {
      strides.add(
          switch (order) {
            case 0 -> product(sizes.subList(axis + 1, sizes.size()));
            case 1 -> product(sizes.subList(0, axis));
            default -> random.nextLong(-9, 10);
          });
    }
    Layout layout =
        order == 0 || sizes.isEmpty()
            ? Layout.ROW_MAJOR
            : order == 1 ? Layout.COLUMN_MAJOR : new Layout.Strided(strides);
    byte[] data = new byte[4096];
    random.nextBytes(data);
    int byteOffset = 1024 + random.nextInt(8) * Math.max(1, width / Byte.SIZE);
    TensorDescriptor descriptor =
        TensorDescriptor.builder(type, Shape.of(sizes.stream().mapToLong(size -> size).toArray()))
            .layout(layout)
            .byteOffset(byteOffset)
            .bufferSize(0, data.length)
            .build();

    List<Long> positions = List.of(0L);
    for (int axis = 0; axis < sizes.size(); axis++) {
      List<Long> next = new ArrayList<>();
      for (long position : positions) {
        for (int i = 0; i < sizes.get(axis); i++) {
          next.add(position + i * strides.get(axis));
        }
      }
      positions = next;
    }
    BitSet bits = BitSet.valueOf(data);
    long[] expected =
        positions.stream()
            .mapToLong(
                at ->
                    number(
                        bits,
                        byteOffset * 8 + at.intValue() * width,
                        width,
                        typeName.startsWith("INT")))
            .toArray();

    try (Tensor tensor = Tensor.wrap(descriptor, List.of(Bytes.copyOf(data)))) {
      if (type.equals(ElementType.BOOL)) {
        boolean[] flags = new boolean[expected.length];
        for (int i = 0; i < flags.length; i++) {
          flags[i] = expected[i] == 1;
        }
        assertThat(tensor.toBooleanArray()).isEqualTo(flags);
      } else if (type.equals(ElementType.FLOAT32)) {
        float[] floats = new float[expected.length];
        for (int i = 0; i < floats.length; i++) {
          floats[i] = Float.intBitsToFloat((int) expected[i]);
        }
        assertThat(tensor.toFloatArray()).isEqualTo(floats);
      } else {
        assertThat(tensor.toLongArray()).isEqualTo(expected);
      }
    }
  }

  private static long product(List<Integer> sizes) {
    return sizes.stream().mapToLong(size -> size).reduce(1, Math::multiplyExact);
  }

  private static long number(BitSet bits, int first, int width, boolean signed) {
    BigInteger value = BigInteger.ZERO;
    for (int i = 0; i < width; i++) {
      if (bits.get(first + i)) {
        BigInteger weight = BigInteger.ONE.shiftLeft(i);
        value = signed && i == width - 1 ? value.subtract(weight) : value.add(weight);
      }
    }
    return value.longValueExact();
  }
}
