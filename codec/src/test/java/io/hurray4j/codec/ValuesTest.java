package io.hurray4j.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What the codec's small value types promise. */
class ValuesTest {
  private static final OpaqueBytes NONE = OpaqueBytes.copyOf(new byte[0]);

  static Stream<IntFunction<Object>> values() {
    return Stream.of(
        n -> BufferHandle.cpu(n, 64),
        n -> BufferHandle.cpu(0, n),
        n -> Shape.of(n),
        n -> OpaqueBytes.copyOf(new byte[] {(byte) n}),
        n -> TensorDescriptor.of(ElementType.INT8, n));
  }

  @ParameterizedTest
  @MethodSource("values")
  void areEqualAndHashAlikeByContent(IntFunction<Object> value) {
    assertThat(value.apply(1))
        .isEqualTo(value.apply(1))
        .hasSameHashCodeAs(value.apply(1))
        .isNotEqualTo(value.apply(2))
        .doesNotHaveSameHashCodeAs(value.apply(2));
  }

  static Stream<IntFunction<Object>> privateValues() {
    return Stream.of(
        tag -> new Composition.Private(tag, 0),
        tag -> ElementType.Private.integer(tag, 8, true),
        tag -> new Layout.Private(tag, 0, NONE),
        tag -> new Quantization.Private(tag, 1, 0, NONE));
  }

  @ParameterizedTest
  @MethodSource("privateValues")
  void aPrivateValueTakesJustThePrivateTags(IntFunction<Object> value) {
    assertThat(value.apply(0xF0)).isNotEqualTo(value.apply(0xFE));
    assertThatIllegalArgumentException().isThrownBy(() -> value.apply(0xEF));
    assertThatIllegalArgumentException().isThrownBy(() -> value.apply(0xFF));
  }

  static Stream<Arguments> names() {
    return Stream.of(
        arguments(new Composition.Private(0xF1, 0), "private(0xF1)"),
        arguments(new DeviceTag.Private(0xF2), "private(0xF2)"),
        arguments(ElementType.Private.integer(0xF3, 8, true), "private(0xF3)"),
        arguments(MetadataValue.Type.UINT64, "uint64"),
        arguments(OpaqueBytes.copyOf(new byte[] {0, -1}), "00ff"));
  }

  @ParameterizedTest
  @MethodSource("names")
  void printAsTheSpecificationNamesThem(Object value, String name) {
    assertThat(value).hasToString(name);
  }

  @Test
  void privateFieldsAndPageRolesSurviveTheWire() {
    ElementType type = new ElementType.Private(0xF0, 16, true, false, 1, 5, 10, 15, true, false);
    Layout head = new Layout.Composite(new Composition.Private(0xF1, 9), 2);

    assertThat(TensorDescriptor.of(type, 1).elementType()).isEqualTo(type);
    assertThat(TensorDescriptor.builder(type, Shape.of(1)).layout(head).build().layout())
        .isEqualTo(head);
    assertThat(Layout.BlockPaged.Role.values())
        .extracting(Layout.BlockPaged.Role::toByte)
        .containsExactly(0, 1, 2);
  }

  @Test
  void aShapeHasUpTo64DimensionsAndIsEmptyIfOneIs0() {
    assertThat(Shape.of(new long[64]).isEmpty()).isTrue();
    assertThat(Shape.of(1, 2).isEmpty()).isFalse();
  }

  @Test
  void complexNumbersAndIntegersAreNotFloats() {
    assertThat(
            Stream.of(ElementType.BFLOAT16, ElementType.Named.COMPLEX64, ElementType.INT8)
                .map(ElementType::isFloat))
        .containsExactly(true, false, false);
  }

  @Test
  void limitsAreSetOneAtATimeWithinTheirRange() {
    Limits limits =
        Limits.defaults()
            .withMaxMessageBytes(128)
            .withMaxOpenStreams(1)
            .withMaxLeases(2)
            .withMaxSegments(1 << 30);

    assertThat(limits)
        .extracting(
            Limits::maxMessageBytes,
            Limits::maxOpenStreams,
            Limits::maxLeases,
            Limits::maxSegments,
            Limits::maxTensors)
        .containsExactly(128, 1, 2, 1 << 30, 1_000_000);
    assertThatIllegalArgumentException().isThrownBy(() -> limits.withMaxMessageBytes(127));
    assertThatIllegalArgumentException().isThrownBy(() -> limits.withMaxSegments((1 << 30) + 1));
  }

  @Test
  void textFromOutsideIsQuotedOnOneShortLine() {
    assertThat(Text.quote("a\n\t\u001b\u202e\uD83D\uDE00"))
        .isEqualTo("'a\\n\\t\\u001b\\u202e\uD83D\uDE00'");
    assertThat(Text.quote("x".repeat(200))).hasSize(202);
    assertThat(Text.quote("x".repeat(201))).isEqualTo("'" + "x".repeat(200) + "...'");
  }

  @Test
  void theMixerIsThatOfSplitMix64() {
    long gamma = 0x9E37_79B9_7F4A_7C15L;

    assertThat(Unsigned.mix(7 + gamma)).isEqualTo(new SplittableRandom(7).nextLong());
  }
}
