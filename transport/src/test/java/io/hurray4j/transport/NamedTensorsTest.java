package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NamedTensorsTest {
  private final Allocator allocator = Allocator.host("test", 1 << 20);

  @AfterEach
  void nothingIsLeftOpen() {
    allocator.close();
  }

  private static List<String> names(int count) {
    return IntStream.range(0, count).mapToObj(i -> "n" + (count - i)).toList();
  }

  private NamedTensors.Builder builderOf(List<String> names) {
    NamedTensors.Builder builder = NamedTensors.builder();
    for (String name : names) {
      builder.add(name, Tensor.ofStrings(allocator, name)).metadata(name, "old");
      builder.metadata(name, "new");
    }
    return builder;
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 20})
  void keepsItsOrderAndCannotBeChanged(int count) {
    NamedTensors.Builder builder = builderOf(names(count));
    try (builder;
        NamedTensors tensors = builder.build()) {
      builder.add("later", Tensor.ofStrings(allocator)).metadata("later", "");
      assertThat(tensors.names()).containsExactlyElementsOf(names(count));
      assertThat(tensors.metadata().keySet()).containsExactlyElementsOf(names(count));
      for (String name : names(count)) {
        assertThat(tensors.get(name).toStrings()).containsExactly(name);
        assertThat(tensors.metadata()).containsEntry(name, "new");
      }
      assertThatThrownBy(() -> tensors.metadata().put("a", "b"))
          .isInstanceOf(UnsupportedOperationException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 20})
  void aRepeatedNameClosesEveryTensor(int count) {
    NamedTensors.Builder builder = builderOf(names(count));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.add("n1", Tensor.copyOf(allocator, new int[1], Shape.of(1))))
        .withMessageContaining("comes twice");
    assertThat(allocator.reservedBytes()).isZero();
  }
}
