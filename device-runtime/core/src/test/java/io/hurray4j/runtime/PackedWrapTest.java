package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Data with a byte for each element is not taken for a packed type. */
class PackedWrapTest {
  @ParameterizedTest
  @CsvSource({
    "BOOL, 1, 8",
    "BOOL, 2, 1",
    "BOOL, 32, 128",
    "INT4, 3, 1",
    "UINT2, 2, 2",
    "FLOAT4_E2M1, 1, 2",
    "FLOAT6_E2M3, 2, 4"
  })
  void refusesAByteForEachElementAndSaysHowToPack(ElementType.Named type, int rows, int columns) {
    try (Bytes bytes = Bytes.copyOf(new byte[rows * columns])) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Tensor.wrap(type, Shape.of(rows, columns), bytes))
          .withMessageContainingAll(type + " is packed", "from the lowest bit up");
      assertThat(bytes.isUniquelyOwned()).isTrue();
    }
  }

  @Test
  void refusesItOnADeviceToo() {
    try (DeviceContext context = Device.first(DeviceTag.CPU).open();
        DeviceBuffer mask = context.allocate(ElementType.UINT8, 8)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Tensor.wrap(ElementType.BOOL, Shape.of(8), mask))
          .withMessageContaining("boolean[]");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "BOOL, 0, 0",
    "BOOL, 1, 1",
    "BOOL, 8, 1",
    "BOOL, 8, 64",
    "FLOAT6_E2M3, 3, 3",
    "UINT8, 8, 8"
  })
  void takesPackedData(ElementType.Named type, long elements, long byteSize) {
    try (Tensor tensor = Tensor.wrap(type, Shape.of(elements), Bytes.allocate(byteSize))) {
      assertThat(tensor.bytes(0).byteSize()).isEqualTo(byteSize);
    }
  }

  @Test
  void takesWhateverADescriptorDeclares() {
    TensorDescriptor roomy =
        TensorDescriptor.builder(ElementType.BOOL, Shape.of(8)).bufferSize(0, 8).build();
    try (Tensor tensor = Tensor.wrap(roomy, List.of(Bytes.allocate(8)))) {
      assertThat(tensor.descriptor()).isEqualTo(roomy);
    }
  }
}
