package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.lang.reflect.Array;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tensors from and to Java arrays: known values, and what is refused. */
class TensorArraysTest {
  private final Allocator allocator = Allocator.host("test", 1 << 20);

  @AfterEach
  void nothingIsLeft() {
    allocator.close();
  }

  @ParameterizedTest
  @CsvSource({
    "FLOAT16, 003c, 1",
    "FLOAT16, ff7b, 65504",
    "FLOAT16, 0100, 0x1p-24",
    "FLOAT16, 00fc, -Infinity",
    "BFLOAT16, 00c0, -2",
    "BFLOAT16, 813f, 1.0078125",
    "BFLOAT16, c07f, NaN",
    "FLOAT8_E4M3, 7e, 448",
    "FLOAT8_E4M3, b8, -1",
    "FLOAT8_E4M3, 01, 0x1p-9",
    "FLOAT8_E4M3, ff, NaN",
    "FLOAT8_E5M2, 7b, 57344",
    "FLOAT8_E5M2, fc, -Infinity",
    "UINT8, ff, 255",
    "INT16, 0080, -32768",
    "INT4, 08, -8",
    "UINT2, 03, 3"
  })
  void widensExactly(ElementType.Named type, String hex, double value) {
    try (Tensor scalar =
        Tensor.wrap(type, Shape.of(), Bytes.copyOf(HexFormat.of().parseHex(hex)))) {
      assertThat(scalar.toFloatArray()).isEqualTo(new float[] {(float) value});
      assertThat(scalar.toDoubleArray()).isEqualTo(new double[] {value});
    }
  }

  @ParameterizedTest
  @CsvSource({
    "BOOL, boolean",
    "INT4, byte short int long float double",
    "UINT4, byte short char int long float double",
    "INT8, byte short int long float double",
    "UINT8, short char int long float double",
    "INT16, short int long float double",
    "UINT16, char int long float double",
    "INT32, int long double",
    "UINT32, long double",
    "INT64, long",
    "UINT64, long",
    "FLOAT16, float double",
    "BFLOAT16, float double",
    "FLOAT32, float double",
    "FLOAT64, double",
    "FLOAT128, ''",
    "COMPLEX64, ''",
    "FLOAT6_E2M3, ''"
  })
  void refusesByNameEveryArrayThatCouldLoseValues(ElementType.Named type, String allowed) {
    Map<String, Function<Tensor, Object>> readers = new LinkedHashMap<>();
    readers.put("boolean", Tensor::toBooleanArray);
    readers.put("byte", Tensor::toByteArray);
    readers.put("short", Tensor::toShortArray);
    readers.put("char", Tensor::toCharArray);
    readers.put("int", Tensor::toIntArray);
    readers.put("long", Tensor::toLongArray);
    readers.put("float", Tensor::toFloatArray);
    readers.put("double", Tensor::toDoubleArray);
    try (Tensor zeros = Tensor.allocate(allocator, type, Shape.of(2, 3))) {
      readers.forEach(
          (name, reader) -> {
            if (allowed.contains(name)) {
              Object array = reader.apply(zeros);
              assertThat(array).isEqualTo(Array.newInstance(array.getClass().componentType(), 6));
            } else {
              assertThatIllegalStateException()
                  .isThrownBy(() -> reader.apply(zeros))
                  .withMessageContainingAll(name + "[]", type.toString());
            }
          });
    }
  }

  @Test
  void refusesAUint64ThatALongCannotHold() {
    try (Tensor tensor =
        Tensor.wrap(ElementType.UINT64, Shape.of(2), Bytes.copyOf(new long[] {1, -1}))) {
      assertThatIllegalStateException()
          .isThrownBy(tensor::toLongArray)
          .withMessageContaining("18446744073709551615");
    }
  }

  private void assertRefused(DescriptorBuilder builder, String words) {
    try (Tensor tensor = DeviceRuntime.on(allocator).materialize(builder.build())) {
      assertThatIllegalStateException()
          .isThrownBy(tensor::toFloatArray)
          .withMessageContaining(words);
    }
  }

  private static DescriptorBuilder int8(long... shape) {
    return TensorDescriptor.builder(ElementType.INT8, Shape.of(shape));
  }

  @Test
  void refusesWhatIsNotAPlainArray() {
    assertRefused(int8(4).quantization(new Quantization.PerTensor(0.5f, 0)), "needs dequantizing");
    assertRefused(int8(4, 5).layout(new Layout.Csr(0)), "Csr");
    assertRefused(int8(Shape.DYNAMIC).bufferSize(0, 4), "dynamic");
    assertRefused(int8(1L << 40).layout(new Layout.Strided(List.of(0L))), "1099511627776 elements");
  }

  @Test
  void readsASubBufferOfADeviceAfterItsPendingWork() {
    try (DeviceContext context = Device.first(DeviceTag.CPU).open();
        DeviceBuffer whole = context.allocate(ElementType.FLOAT16, 8);
        Tensor tensor =
            Tensor.wrap(
                ElementType.FLOAT16, Shape.of(2), whole.subBuffer(ElementType.FLOAT16, 3, 2))) {
      whole.set(4, 1.5);
      assertThat(tensor.toFloatArray()).containsExactly(0, 1.5f);
    }
  }

  @Test
  void takesTheBitsOfAnotherTypeOfTheSameWidth() {
    try (Tensor pixels = Tensor.copyOf(allocator, ElementType.UINT8, new byte[] {-1}, Shape.of(1));
        Tensor half =
            Tensor.copyOf(allocator, ElementType.FLOAT16, new short[] {0x3c00}, Shape.of())) {
      assertThat(pixels.toIntArray()).containsExactly(255);
      assertThat(half.toFloatArray()).containsExactly(1);
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.copyOf(allocator, ElementType.BOOL, new byte[8], Shape.of(8)))
        .withMessage("bool has 1 bits; a byte has 8");
  }

  @Test
  void refusesAShapeThatDoesNotFitAndKeepsNothing() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.copyOf(allocator, new float[7], Shape.of(2, 3)))
        .withMessage("shape [2, 3] has 6 elements; the array has 7");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.copyOf(allocator, new boolean[7], Shape.of(8)))
        .withMessage("shape [8] has 8 elements; the array has 7");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.allocate(allocator, ElementType.INT8, Shape.of(Shape.DYNAMIC)))
        .withMessageContaining("dynamic");
    for (long size : new long[] {1 << 21, Long.MIN_VALUE}) {
      assertThatThrownBy(() -> Tensor.allocate(allocator, ElementType.INT8, Shape.of(size)))
          .isInstanceOf(NoRoomException.class);
    }
    assertThat(allocator.allocationCount()).isZero();
  }
}
