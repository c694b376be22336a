package io.hurray4j.validator;

import static io.hurray4j.codec.ElementType.FLOAT32;
import static io.hurray4j.codec.ElementType.INT8;
import static io.hurray4j.validator.Inputs.codes;
import static io.hurray4j.validator.Inputs.hex;
import static io.hurray4j.validator.Inputs.tensor;
import static io.hurray4j.validator.Inputs.u64s;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Offsets count from the end of the descriptor. */
class DeepCheckTest {
  private static final byte[] VALUES = new byte[3];

  private static Arguments finds(String codes, DescriptorBuilder tensor, byte[]... buffers) {
    return arguments(codes, Inputs.join(tensor.build().encode(), Inputs.join(buffers)));
  }

  static Stream<Arguments> contents() {
    DescriptorBuilder csr = tensor(INT8, 3, 4).layout(new Layout.Csr(3));
    DescriptorBuilder csc = tensor(INT8, 4, 2).layout(new Layout.Csc(3));
    DescriptorBuilder sorted = tensor(INT8, 3, 4).layout(new Layout.Coo(3, true));
    DescriptorBuilder unsorted = tensor(INT8, 3, 4).layout(new Layout.Coo(3, false));
    DescriptorBuilder csf =
        tensor(INT8, 9, 2, 3)
            .layout(new Layout.Csf(3, List.of(1L, 2L, 0L)))
            .bufferSize(2, 8)
            .bufferSize(4, 16);
    DescriptorBuilder paged =
        tensor(INT8, 2, 1, 1)
            .layout(
                new Layout.BlockPaged(
                    1, 3, 2, Layout.BlockPaged.Role.KEY, OptionalLong.empty(), false))
            .bufferSize(1, 8);
    DescriptorBuilder shared =
        tensor(INT8, 1, 3).quantization(new Quantization.PerChannel(0, 1, OptionalInt.of(1)));
    DescriptorBuilder halves =
        tensor(INT8, 2)
            .quantization(
                new Quantization.PerBlock(0, 2, ElementType.FLOAT16, 1, OptionalInt.empty()));
    DescriptorBuilder nf4 =
        tensor(ElementType.Named.UINT4, 8).quantization(new Quantization.Nf4(0, 8, 1));
    DescriptorBuilder mxfp = tensor(INT8, 16).quantization(new Quantization.Mxfp(0, 16, 1));
    DescriptorBuilder anyRows =
        tensor(INT8, Shape.DYNAMIC, 4).layout(new Layout.Csr(3)).bufferSize(2, 16);
    DescriptorBuilder noRows =
        tensor(INT8, Shape.DYNAMIC, 4).layout(new Layout.Csr(0)).bufferSize(2, 0);
    DescriptorBuilder brainHalves =
        tensor(INT8, 2)
            .quantization(
                new Quantization.PerBlock(0, 2, ElementType.BFLOAT16, 1, OptionalInt.empty()));
    DescriptorBuilder anyShared =
        tensor(INT8, Shape.DYNAMIC, 2)
            .quantization(new Quantization.PerBlock(1, 2, FLOAT32, 1, OptionalInt.of(1)))
            .bufferSize(0, 4)
            .bufferSize(1, 16);
    Quantization pairs = new Quantization.PerBlock(0, 2, FLOAT32, 1, OptionalInt.empty());
    return Stream.of(
        finds("", anyRows, VALUES, u64s(0, 1, 2), u64s(0, 3)),
        finds("POINTERS_INVALID@0", noRows),
        finds("INDEX_DUPLICATE@19", unsorted, VALUES, u64s(0, 1, 0, 1, 1, 1)),
        finds("", halves, new byte[2], hex("ff7b")),
        finds("SCALE_INVALID@2", halves, new byte[2], hex("0080")),
        finds("", brainHalves, new byte[2], hex("007c")),
        finds("SCALE_INVALID@2", brainHalves, new byte[2], hex("807f")),
        finds(
            "PARAMETER_BUFFER_SHARED@-8",
            anyShared,
            new byte[4],
            hex("0000803f 0000803f"),
            new byte[8]),
        finds(
            "PARAMETER_BUFFER_SHARED@-8 SCALE_INVALID@8",
            anyShared,
            new byte[4],
            hex("0000803f"),
            new byte[12]),
        finds("PADDING_BITS_SET@1", tensor(ElementType.BOOL, 5).byteOffset(1), hex("0020")),
        finds(
            "PADDING_BITS_SET@0",
            tensor(ElementType.BOOL, 5).layout(new Layout.Coo(1, true)),
            hex("02"),
            u64s(4)),
        finds(
            "PADDING_BITS_SET@0",
            tensor(ElementType.Named.INT2, 2).quantization(pairs),
            hex("10 0000803f")),
        finds(
            "BLOCK_PARTIAL@-16",
            tensor(ElementType.Named.INT2, 3).quantization(pairs),
            hex("c0 0000803f 0000803f")),
        finds("", csr, VALUES, u64s(1, 3, 0), u64s(0, 2, 2, 3)),
        finds("INDEX_OUT_OF_BOUNDS@3", csr, VALUES, u64s(4, -1, 0), u64s(0, 2, 2, 3)),
        finds("INDEX_OUT_OF_ORDER@11", csr, VALUES, u64s(3, 1, 0), u64s(0, 2, 2, 3)),
        finds("INDEX_DUPLICATE@19", csr, VALUES, u64s(0, 1, 1), u64s(0, 0, 0, 3)),
        finds("POINTERS_INVALID@27", csr, VALUES, u64s(0, 1, 2), u64s(1, 2, 2, 3)),
        finds("POINTERS_INVALID@43", csr, VALUES, u64s(0, 1, 2), u64s(0, 2, 1, 3)),
        finds("POINTERS_INVALID@51", csr, VALUES, u64s(0, 1, 2), u64s(0, 1, 2, 2)),
        finds("POINTERS_INVALID@35", csr, VALUES, u64s(0, 1, 2), u64s(0, -1, 2, 3)),
        finds("", csc, VALUES, u64s(0, 3, 3), u64s(0, 2, 3)),
        finds("INDEX_OUT_OF_BOUNDS@11", csc, VALUES, u64s(0, 4, 3), u64s(0, 2, 3)),
        finds("", sorted, VALUES, u64s(0, 3, 1, 0, 1, 1)),
        finds("INDEX_OUT_OF_ORDER@19", sorted, VALUES, u64s(1, 0, 0, 3, 1, 1)),
        finds("INDEX_OUT_OF_BOUNDS@35", sorted, VALUES, u64s(0, 3, 1, 0, 3, 1)),
        finds("", unsorted, VALUES, u64s(1, 0, 0, 1, 1, 1)),
        finds("INDEX_DUPLICATE@35", unsorted, VALUES, u64s(1, 0, 0, 1, 1, 0)),
        finds("", csf, VALUES, u64s(0, 1, 1), u64s(0, 2, 0, 2), u64s(0, 2, 3, 7, 8, 0)),
        finds(
            "INDEX_OUT_OF_BOUNDS@19",
            csf,
            VALUES,
            u64s(0, 1, 2),
            u64s(0, 2, 0, 2),
            u64s(0, 2, 3, 7, 8, 0)),
        finds(
            "POINTERS_INVALID@35",
            csf,
            VALUES,
            u64s(0, 1, 1),
            u64s(0, 1, 0, 2),
            u64s(0, 2, 3, 7, 8, 0)),
        finds("", paged, VALUES, hex("02000000 02000000"), hex("00000000 01000000 02000000")),
        finds(
            "INDEX_OUT_OF_BOUNDS@7",
            paged,
            VALUES,
            hex("02000000 03000000"),
            hex("00000000 01000000 02000000")),
        finds(
            "POINTERS_INVALID@19",
            paged,
            VALUES,
            hex("02000000 02000000"),
            hex("00000000 01000000 01000000")),
        finds("PARAMETER_BUFFER_SHARED@-8", shared, VALUES, hex("0000803f 7f000000")),
        finds(
            "PARAMETER_BUFFER_SHARED@-8 SCALE_INVALID@3 ZERO_POINT_OUT_OF_RANGE@7",
            shared,
            VALUES,
            hex("00000080 80000000")),
        finds("", halves, new byte[2], hex("0180")),
        finds("SCALE_INVALID@2", halves, new byte[2], hex("007c")),
        finds("", nf4, new byte[4], hex("00000000")),
        finds("SCALE_INVALID@4", nf4, new byte[4], hex("000080bf")),
        finds("", mxfp, new byte[16], hex("fe")),
        finds(
            "SCALE_INVALID@33",
            tensor(INT8, Shape.DYNAMIC, 16)
                .quantization(new Quantization.Mxfp(1, 16, 1))
                .bufferSize(0, 32)
                .bufferSize(1, 2),
            new byte[32],
            hex("7fff")),
        finds("SCALE_INVALID@16", mxfp, new byte[16], hex("ff")),
        finds("ELEMENT_RESERVED@1", tensor(ElementType.Named.FLOAT8_E8M0, 2), hex("0100")),
        finds("", tensor(ElementType.BOOL, 5), hex("1f")),
        finds("PADDING_BITS_SET@0", tensor(ElementType.BOOL, 5), hex("20")),
        finds("", tensor(ElementType.Named.FLOAT6_E2M3, 1), hex("3f0000")),
        finds("PADDING_BITS_SET@2", tensor(ElementType.Named.FLOAT6_E2M3, 1), hex("000001")),
        finds("", tensor(FLOAT32, 1), hex("ffffffff")));
  }

  @ParameterizedTest(name = "{index} {0}")
  @MethodSource("contents")
  void onlyTheDeepCheckSeesIntoBuffers(String expected, byte[] stream) throws IOException {
    int dataAt = TensorDescriptor.decode(stream, 0).encodedLength();
    assertThat(Inputs.places(Inputs.streamFindings(Inputs.DEEP, stream), dataAt))
        .isEqualTo(expected);
    assertThat(new Report(Inputs.streamFindings(Inputs.SHALLOW, stream)).isValid()).isTrue();
  }

  @Test
  void saysWhatABufferHoldsAndWhatIsAllowed() throws IOException {
    DescriptorBuilder csr = tensor(INT8, 2, 4).layout(new Layout.Csr(3));
    DescriptorBuilder halves =
        tensor(INT8, 2)
            .quantization(
                new Quantization.PerBlock(0, 2, ElementType.FLOAT16, 1, OptionalInt.empty()));

    assertThat(messages(csr, VALUES, u64s(1, 1, 0, 0, 3, 3)))
        .containsExactly(
            "entry 1 repeats the one before it; each must be greater",
            "entry 2 is below the one before it; each must be greater");
    assertThat(messages(csr, VALUES, u64s(0, 1, 2, 0, 2, 1)))
        .containsExactly("pointer 2 is 1; pointers must rise from 0 to 3, and the one before is 2");
    assertThat(messages(halves, hex("0000 00fc")))
        .containsExactly("a scale is -Infinity; it must be finite and not zero");
  }

  private static List<String> messages(DescriptorBuilder tensor, byte[]... buffers)
      throws IOException {
    return Inputs.messages(
        Inputs.streamFindings(
            Inputs.DEEP, Inputs.join(tensor.build().encode(), Inputs.join(buffers))));
  }

  @Test
  void theDeepCheckKeepsTheRulesOfTheContext() throws IOException {
    byte[] stream =
        Inputs.stream(tensor(INT8, 0), tensor(ElementType.Private.integer(0xF0, 8, true), 1));

    assertThat(
            Inputs.places(
                Inputs.streamFindings(Validator.on(Transport.IPC).withDeepCheck(true), stream), 53))
        .isEqualTo("PRIVATE_NOT_AGREED@14 ALIGNMENT_BELOW_PAGE@45");
  }

  @Test
  void theFirstRepeatIsFoundAmongManyUnsortedEntriesOrTheLimitIsNamed() throws IOException {
    int count = 50_000;
    long[] indexes = LongStream.range(0, count).map(i -> i * 7919 % count).toArray();
    byte[] front =
        Inputs.join(
            tensor(INT8, count).layout(new Layout.Coo(count, false)).build().encode(),
            new byte[count]);
    assertThat(Inputs.streamFindings(Inputs.DEEP, Inputs.join(front, u64s(indexes)))).isEmpty();

    System.arraycopy(indexes, 17, indexes, 40_000, 1000);
    byte[] stream = Inputs.join(front, u64s(indexes));
    assertThat(Inputs.streamFindings(Inputs.DEEP, stream))
        .containsExactly(
            new Finding(
                Rule.INDEX_DUPLICATE,
                front.length + 8 * 40_000L,
                "entry 40000 repeats entry 17; each must be unique"));
    Validator limited = Inputs.DEEP.withLimits(Limits.defaults().withMaxUnsortedEntries(count - 1));
    assertThat(codes(Inputs.streamFindings(limited, stream))).isEqualTo("LIMIT_EXCEEDED");
    Validator enough = Inputs.DEEP.withLimits(Limits.defaults().withMaxUnsortedEntries(count));
    assertThat(codes(Inputs.streamFindings(enough, stream))).isEqualTo("INDEX_DUPLICATE");
  }
}
