package io.hurray4j.validator;

import static io.hurray4j.codec.ElementType.FLOAT32;
import static io.hurray4j.codec.ElementType.INT8;
import static io.hurray4j.validator.Inputs.codes;
import static io.hurray4j.validator.Inputs.patch;
import static io.hurray4j.validator.Inputs.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MemberRole;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.Statistics;
import io.hurray4j.codec.TensorDescriptor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each case changes a few bytes of a sound descriptor, and names all that is then found. */
class DescriptorRulesTest {
  private static final Layout ROWS = Layout.ROW_MAJOR;
  private static final Layout PAGES =
      new Layout.BlockPaged(4, 2, 1, Layout.BlockPaged.Role.KEY, OptionalLong.empty(), false);

  // At rank 2 the byte offset is at 36 and the layout's fields start at 44; at rank 3, 44 and 52.
  private static final Map<String, DescriptorBuilder> SOUND =
      Map.ofEntries(
          Map.entry("dense", tensor(FLOAT32, 3, 4)),
          Map.entry("scalar", tensor(FLOAT32)),
          Map.entry("strided", tensor(INT8, 3, 4).layout(new Layout.Strided(List.of(-4L, 1L)))),
          Map.entry(
              "tiled",
              tensor(INT8, 4, 4)
                  .layout(
                      new Layout.Tiled(
                          Shape.of(4, 4), ROWS, new Layout.Tiled(Shape.of(2, 2), ROWS, ROWS)))),
          Map.entry("morton", tensor(INT8, 4, 4).layout(new Layout.Morton(List.of(2L, 2L)))),
          Map.entry("hilbert", tensor(INT8, 4, 4).layout(new Layout.Hilbert(2))),
          Map.entry("coo", tensor(INT8, 4, 4).layout(new Layout.Coo(2, true))),
          Map.entry(
              "csf",
              tensor(INT8, 2, 2, 2)
                  .layout(new Layout.Csf(1, List.of(0L, 1L, 2L)))
                  .bufferSize(2, 8)
                  .bufferSize(4, 8)),
          Map.entry("paged", tensor(INT8, 4, 1, 1).layout(PAGES).bufferSize(1, 4)),
          Map.entry(
              "pagedBlocks",
              tensor(INT8, 4, 4, 1)
                  .layout(PAGES)
                  .bufferSize(1, 4)
                  .quantization(new Quantization.PerBlock(0, 4, FLOAT32, 3, OptionalInt.empty()))),
          Map.entry(
              "head", tensor(INT8, 4, 4).layout(new Layout.Composite(Composition.OVERLAY_ADD, 1))),
          Map.entry("perTensor", tensor(INT8, 4, 4).quantization(new Quantization.PerTensor(1, 0))),
          Map.entry(
              "perChannel",
              tensor(INT8, 4, 4)
                  .quantization(new Quantization.PerChannel(0, 1, OptionalInt.of(2)))),
          Map.entry(
              "perBlock",
              tensor(INT8, 4, 4)
                  .quantization(new Quantization.PerBlock(1, 4, FLOAT32, 1, OptionalInt.empty()))),
          Map.entry("mxfp", tensor(INT8, 1, 16).quantization(new Quantization.Mxfp(1, 16, 1))),
          Map.entry("shard", tensor(INT8, 2, 2).shard(new Shard(Shape.of(4, 4), List.of(2L, 2L)))),
          Map.entry("extension", tensor(ElementType.Extension.integer(0xF0, 8, true), 2, 2)),
          Map.entry("member", tensor(INT8, 2, 2).memberRole(MemberRole.BASE)),
          Map.entry(
              "statistics",
              tensor(INT8, 4, 4)
                  .layout(new Layout.Csr(4))
                  .statistics(
                      new Statistics(
                          OptionalLong.of(4),
                          OptionalDouble.of(0.75),
                          Optional.of(new Statistics.Range(0, 1, 1)),
                          Optional.of(new Statistics.Moments(0, 1)),
                          Optional.of(new Statistics.Structure(2, 4)),
                          Optional.of(new Statistics.NonFinite(false, false))))));

  private static List<Finding> findings(byte[] bytes) {
    return Inputs.SHALLOW.validateDescriptor(ByteBuffer.wrap(bytes)).findings();
  }

  @Test
  void theSoundOnesHaveNoFinding() {
    SOUND.forEach(
        (name, builder) -> assertThat(findings(builder.build().encode())).as(name).isEmpty());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          dense       |   3 | 00               | BAD_MAGIC
          dense       |   4 | 00               | UNSUPPORTED_VERSION
          dense       |   6 | 13               | DESCRIPTOR_LENGTH_TOO_SMALL
          dense       |   6 | 3c               | DESCRIPTOR_LENGTH_TOO_SMALL
          dense       |   6 | 3e               | DESCRIPTOR_TRUNCATED
          dense       |  10 | 20               | RESERVED_FLAG_SET
          dense       |  14 | 47               | RESERVED_TYPE_TAG
          dense       |  14 | 00               | INVALID_TYPE_TAG
          dense       |  14 | f0               | EXTENSION_FLAG_MISMATCH
          dense       |  15 | 0c               | RESERVED_LAYOUT_TAG
          dense       |  15 | ff               | INVALID_LAYOUT_TAG
          dense       |  16 | 41               | RANK_TOO_LARGE
          dense       |  20 | 0000000000000040 | BUFFER_TOO_SMALL
          dense       |  20 | ffffffffffffffff | ''
          dense       |  20 | 02               | BUFFER_OVERSIZED
          dense       |  36 | 01               | BYTE_OFFSET_MISALIGNED BUFFER_TOO_SMALL
          dense       |  36 | 31               | BYTE_OFFSET_OUT_OF_BOUNDS
          dense       |  44 | 00               | DESCRIPTOR_SPARE_BYTES BUFFER_COUNT_MISMATCH
          dense       |  45 | 2f00000000000000 03000000 000004 01 | ALIGNMENT_NOT_POWER_OF_TWO RESERVED_MEMORY_CLASS RESERVED_BYTE_SET BUFFER_TOO_SMALL
          scalar      |  15 | 02               | RANK_NOT_ON_LAYOUT
          strided     |  36 | 07               | ELEMENT_BEFORE_BUFFER
          strided     |  44 | 0000000000000080 | ELEMENT_BEFORE_BUFFER
          strided     |  52 | ffffffffffffff7f | BUFFER_TOO_SMALL
          tiled       |  44 | 00               | TILE_SIZE_ZERO
          tiled       |  60 | 04               | TILE_ORDER_INVALID
          tiled       |  61 | 05               | TILE_ORDER_INVALID
          tiled       |  63 | 01               | RESERVED_FIELD_SET
          tiled       |  72 | 03               | TILING_UNEVEN BUFFER_TOO_SMALL
          morton      |  44 | 00               | MORTON_BITS_ZERO MORTON_BITS_UNEQUAL
          morton      |  44 | 0100000001       | MORTON_DIMENSION_TOO_LARGE MORTON_DIMENSION_TOO_LARGE
          morton      |  44 | ffffffffffffffff | BUFFER_TOO_SMALL
          hilbert     |  44 | 00               | HILBERT_ORDER_ZERO
          hilbert     |  44 | 42               | HILBERT_SHAPE_MISMATCH HILBERT_SHAPE_MISMATCH
          hilbert     |  48 | 03               | RANK_MISMATCH
          coo         |  36 | 01               | BYTE_OFFSET_NOT_ZERO
          coo         |  44 | 10               | BUFFER_TOO_SMALL BUFFER_TOO_SMALL
          coo         |  44 | 11               | NNZ_TOO_LARGE
          hilbert     |  28 | ffffffffffffffff | HILBERT_SHAPE_MISMATCH
          perTensor   |  45 | 0100000000000000 40000000 00000000 10000000 01010000 00000000 | SCALE_INVALID BUFFER_TOO_SMALL
          statistics  | -26 | e0               | STATISTICS_INCONSISTENT
          coo         |  52 | 02               | FIELD_OUT_OF_RANGE
          coo         |  -4 | 000001           | MIXED_MEMORY_CLASSES
          csf         |  60 | 03               | MODE_ORDER_NOT_PERMUTATION
          csf         | 113 | 09               | BUFFER_SIZE_MISMATCH
          csf         | 113 | 10               | BUFFER_TOO_SMALL
          paged       |  52 | 00               | PAGE_SIZE_ZERO
          paged       |  60 | 01               | PAGE_INDEX_TOO_NARROW
          paged       |  64 | 01               | PAGED_AXIS_NOT_ZERO
          paged       |  68 | 00               | BUFFER_SIZE_MISMATCH BUFFER_OVERSIZED
          paged       |  72 | 03               | FIELD_OUT_OF_RANGE
          pagedBlocks | -20 | 01               | QUANTIZATION_NOT_ON_PAGES
          pagedBlocks | -16 | 02               | QUANTIZATION_NOT_ON_PAGES
          head        |  44 | 00               | COMPOSITION_RULE_INVALID
          head        |  44 | 01               | COMBINE_OP_INVALID
          head        |  48 | 00               | MEMBER_COUNT_INVALID
          head        |  48 | ffffffff         | MEMBER_COUNT_INVALID
          head        |  10 | 10               | SECTION_NOT_ON_LAYOUT DESCRIPTOR_LENGTH_TOO_SMALL
          perTensor   | -16 | 06               | RESERVED_SCHEME_TAG
          perTensor   | -16 | 00               | INVALID_SCHEME_TAG
          perTensor   | -15 | 02               | UNSUPPORTED_SCHEME_VERSION
          perTensor   | -14 | 01               | RESERVED_FLAG_SET
          perTensor   | -12 | 0000c07f         | SCALE_INVALID
          perTensor   |  -8 | 80               | ZERO_POINT_OUT_OF_RANGE
          perTensor   |  -8 | 80ffffff         | ''
          perTensor   | -20 | 0f               | QUANTIZATION_LENGTH_TOO_SMALL DESCRIPTOR_SPARE_BYTES
          perTensor   |  14 | 40               | STORAGE_TYPE_NOT_ON_SCHEME
          perChannel  | -16 | 02               | QUANTIZATION_AXIS_INVALID
          perChannel  |  20 | ffffffffffffffff | QUANTIZATION_AXIS_INVALID
          perChannel  | -12 | 00               | PARAMETER_BUFFER_INVALID
          perChannel  |  -8 | 03               | PARAMETER_BUFFER_INVALID
          perChannel  | -18 | 01               | PARAMETER_BUFFER_INVALID
          perChannel  |  -8 | 01               | PARAMETER_BUFFER_SHARED BUFFER_COUNT_MISMATCH
          perChannel  |  -4 | 01               | SCALE_TYPE_INVALID
          perChannel  |  61 | 14               | BUFFER_SIZE_MISMATCH
          perBlock    | -16 | 03               | BLOCK_SIZE_INVALID
          perBlock    | -16 | 08               | BLOCK_SIZE_INVALID
          perBlock    |  20 | 020000000000000006 | BLOCK_PARTIAL
          perBlock    |  20 | 030000000000000005 | BLOCK_PARTIAL BUFFER_TOO_SMALL BUFFER_SIZE_MISMATCH
          mxfp        |  28 | 18               | BLOCK_SIZE_INVALID BUFFER_TOO_SMALL
          mxfp        |  28 | 00               | BLOCK_SIZE_INVALID BUFFER_OVERSIZED
          shard       |  -8 | 03               | SHARD_OUT_OF_BOUNDS
          shard       |  -8 | ffffffffffffffff | SHARD_OUT_OF_BOUNDS
          shard       | -24 | ffffffffffffffff | SHARD_DYNAMIC
          extension   | -20 | 06               | EXTENSION_TYPE_INVALID
          extension   | -20 | 0c               | EXTENSION_WIDTH_ODD
          extension   | -16 | 02               | EXTENSION_TYPE_INVALID
          extension   | -15 | 01               | EXTENSION_TYPE_INVALID
          extension   | -12 | 05               | EXTENSION_TYPE_INVALID
          member      | -16 | 02               | MEMBER_ROLE_INVALID
          member      |  -1 | 01               | RESERVED_FIELD_SET
          statistics  | -72 | 7f               | RESERVED_FLAG_SET
          statistics  | -64 | 05               | STATISTICS_NNZ_MISMATCH
          statistics  | -72 | 3e0000000000000005 | ''
          statistics  | -50 | e0               | STATISTICS_INCONSISTENT
          statistics  |  -9 | bf               | STATISTICS_INVALID
          statistics  |  -8 | 05               | STATISTICS_INVALID
          """)
  void findsJustWhatWasBroken(String base, int offset, String hex, String expected) {
    byte[] bytes = patch(SOUND.get(base).build().encode(), offset, hex);
    List<Finding> findings = findings(bytes);
    assertThat(codes(findings)).as("%s", findings).isEqualTo(expected);

    FormatException thrown =
        catchThrowableOfType(FormatException.class, () -> TensorDescriptor.decode(bytes, 0));
    assertThat(Optional.ofNullable(thrown).map(FormatException::finding))
        .isEqualTo(new Report(findings).firstError());
  }

  @Test
  void tilesNestEightDeepAndNoMore() {
    Layout layout = ROWS;
    for (int level = 0; level < 8; level++) {
      layout = new Layout.Tiled(Shape.of(1), ROWS, layout);
    }
    assertThat(tensor(INT8, 2).layout(layout).build().layout()).isEqualTo(layout);
    assertThatThrownBy(tensor(INT8, 2).layout(new Layout.Tiled(Shape.of(1), ROWS, layout))::build)
        .hasMessageStartingWith("TILING_TOO_DEEP");
  }

  @Test
  void whatAWriterShouldNotDoIsAWarning() {
    byte[] dense = SOUND.get("dense").build().encode();
    byte[] padded = Inputs.join(SOUND.get("perTensor").build().encode(), new byte[1]);
    assertThat(codes(findings(Inputs.join(dense, new byte[1])))).isEqualTo("TRAILING_BYTES");
    assertThat(codes(findings(patch(patch(padded, 6, "52"), -21, "11"))))
        .isEqualTo("QUANTIZATION_SPARE_BYTES");
    assertThat(
            codes(
                findings(
                    tensor(INT8)
                        .layout(new Layout.Composite(Composition.GROUP, 1))
                        .build()
                        .encode())))
        .isEqualTo("SCALAR_GROUP_HEAD");
    Layout gaps = new Layout.Tiled(Shape.of(2), ROWS, new Layout.Strided(List.of(3L)));
    assertThat(codes(findings(tensor(INT8, 4).layout(gaps).build().encode())))
        .isEqualTo("TILING_UNEVEN");
  }

  @Test
  void everyKindOfPrivateTagNeedsAgreement() {
    OpaqueBytes none = OpaqueBytes.copyOf(new byte[0]);
    Stream.of(
            SOUND.get("extension"),
            tensor(INT8, 1).layout(new Layout.Extension(0xF0, 1, none)).bufferSize(0, 1),
            tensor(INT8, 1).layout(new Layout.Composite(new Composition.Private(0xF0, 9), 1)),
            tensor(INT8, 1).quantization(new Quantization.Extension(0xF0, 1, 0, none)))
        .map(DescriptorBuilder::build)
        .forEach(
            descriptor -> {
              assertThat(codes(Validator.on(Transport.IN_PROCESS).validate(descriptor).findings()))
                  .isEqualTo("PRIVATE_NOT_AGREED");
              assertThat(Inputs.SHALLOW.validate(descriptor).findings()).isEmpty();
            });
  }
}
