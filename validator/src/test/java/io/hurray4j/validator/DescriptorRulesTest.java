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

/**
 * Each case changes a few bytes of a sound descriptor, and names all that is then found. A finding
 * points at the change, unless an {@code @} says where; negative offsets count from the end.
 */
class DescriptorRulesTest {
  private static final Layout ROWS = Layout.ROW_MAJOR;
  private static final Layout PAGES =
      new Layout.BlockPaged(4, 2, 1, Layout.BlockPaged.Role.KEY, OptionalLong.empty(), false);

  // At rank 2 the byte offset is at 36 and the layout's fields start at 44; at rank 3, 44 and 52.
  private static final Map<String, DescriptorBuilder> SOUND =
      Map.ofEntries(
          Map.entry("dense", tensor(FLOAT32, 3, 4)),
          Map.entry("scalar", tensor(FLOAT32)),
          Map.entry("complex64", tensor(ElementType.Named.COMPLEX64, 1, 1).byteOffset(4)),
          Map.entry("complex128", tensor(ElementType.Named.COMPLEX128, 1, 1).byteOffset(8)),
          Map.entry(
              "nibbles", tensor(ElementType.Private.integer(0xFE, 4, false), 2, 2).byteOffset(1)),
          Map.entry(
              "float",
              tensor(new ElementType.Private(0xF0, 16, true, false, 1, 5, 10, 15, true, true), 1)),
          Map.entry("wideMxfp", tensor(INT8, 4096).quantization(new Quantization.Mxfp(0, 2048, 1))),
          Map.entry(
              "pagedHeads",
              tensor(INT8, 4, 4, 1)
                  .layout(PAGES)
                  .bufferSize(1, 4)
                  .quantization(new Quantization.PerChannel(1, 3, OptionalInt.empty()))),
          Map.entry(
              "sparsity",
              tensor(INT8, 4, 0)
                  .statistics(
                      new Statistics(
                          OptionalLong.of(0),
                          OptionalDouble.of(0.5),
                          Optional.empty(),
                          Optional.empty(),
                          Optional.empty(),
                          Optional.empty()))),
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
          Map.entry("extension", tensor(ElementType.Private.integer(0xF0, 8, true), 2, 2)),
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
          dense       |   3 | 00               | BAD_MAGIC@0
          dense       |   4 | 00               | UNSUPPORTED_VERSION
          dense       |   6 | 13               | DESCRIPTOR_LENGTH_TOO_SMALL
          dense       |   6 | 3c               | DESCRIPTOR_LENGTH_TOO_SMALL@60
          dense       |   6 | 3e               | DESCRIPTOR_TRUNCATED@61
          dense       |  10 | 20               | RESERVED_FLAG_SET
          dense       |  14 | 47               | RESERVED_TYPE_TAG
          dense       |  14 | 00               | INVALID_TYPE_TAG
          dense       |  14 | f0               | EXTENSION_FLAG_MISMATCH@10
          dense       |  15 | 0c               | RESERVED_LAYOUT_TAG
          dense       |  15 | ff               | INVALID_LAYOUT_TAG
          dense       |  16 | 41               | RANK_TOO_LARGE
          dense       |  20 | 0000000000000040 | BUFFER_TOO_SMALL@45
          dense       |  20 | ffffffffffffffff | ''
          dense       |  20 | 02               | BUFFER_OVERSIZED@45
          dense       |  36 | 01               | BYTE_OFFSET_MISALIGNED BUFFER_TOO_SMALL@45
          dense       |  36 | 31               | BYTE_OFFSET_OUT_OF_BOUNDS
          dense       |  44 | 00               | DESCRIPTOR_SPARE_BYTES@45 BUFFER_COUNT_MISMATCH
          dense       |  45 | 2f00000000000000 03000000 000004 01 | ALIGNMENT_NOT_POWER_OF_TWO@53 RESERVED_MEMORY_CLASS@59 RESERVED_BYTE_SET@60 BUFFER_TOO_SMALL
          dense       |   6 | 14               | DESCRIPTOR_LENGTH_TOO_SMALL@20
          dense       |  16 | 40               | DESCRIPTOR_LENGTH_TOO_SMALL@61
          dense       |  36 | 04               | BUFFER_TOO_SMALL@45
          complex64   |  36 | 02               | BYTE_OFFSET_MISALIGNED BUFFER_OVERSIZED@45
          complex128  |  36 | 04               | BYTE_OFFSET_MISALIGNED BUFFER_OVERSIZED@45
          scalar      |  15 | 02               | RANK_NOT_ON_LAYOUT@16
          strided     |  36 | 07               | ELEMENT_BEFORE_BUFFER
          strided     |  44 | 0000000000000080 | ELEMENT_BEFORE_BUFFER@36
          strided     |  52 | ffffffffffffff7f | BUFFER_TOO_SMALL@61
          tiled       |  44 | 00               | TILE_SIZE_ZERO
          tiled       |  60 | 04               | TILE_ORDER_INVALID
          tiled       |  61 | 05               | TILE_ORDER_INVALID
          tiled       |  63 | 01               | RESERVED_FIELD_SET
          tiled       |  72 | 03               | TILING_UNEVEN@44 BUFFER_TOO_SMALL@85
          morton      |  44 | 00               | MORTON_BITS_ZERO MORTON_BITS_UNEQUAL
          morton      |  44 | 0100000001       | MORTON_DIMENSION_TOO_LARGE MORTON_DIMENSION_TOO_LARGE@48
          morton      |  44 | ffffffffffffffff | BUFFER_TOO_SMALL@53
          morton      |  48 | 00               | MORTON_BITS_ZERO MORTON_BITS_UNEQUAL@44
          morton      |  44 | 4000000040       | BUFFER_TOO_SMALL@53
          tiled       |  52 | 00               | TILE_SIZE_ZERO
          hilbert     |  44 | 00               | HILBERT_ORDER_ZERO
          hilbert     |  44 | 42               | HILBERT_SHAPE_MISMATCH@20 HILBERT_SHAPE_MISMATCH@28
          hilbert     |  48 | 03               | RANK_MISMATCH
          coo         |  36 | 01               | BYTE_OFFSET_NOT_ZERO
          coo         |  44 | 10               | BUFFER_TOO_SMALL@61 BUFFER_TOO_SMALL@77
          coo         |  44 | 11               | NNZ_TOO_LARGE
          hilbert     |  28 | ffffffffffffffff | HILBERT_SHAPE_MISMATCH
          perTensor   |  45 | 0100000000000000 40000000 00000000 10000000 01010000 00000000 | SCALE_INVALID@69 BUFFER_TOO_SMALL
          statistics  | -26 | e0               | STATISTICS_INCONSISTENT@-32
          coo         |  52 | 02               | FIELD_OUT_OF_RANGE
          coo         |  -4 | 000001           | MIXED_MEMORY_CLASSES@-2
          csf         |  60 | 03               | MODE_ORDER_NOT_PERMUTATION
          csf         | 113 | 09               | BUFFER_SIZE_MISMATCH
          csf         | 113 | 10               | BUFFER_TOO_SMALL@129
          paged       |  52 | 00               | PAGE_SIZE_ZERO
          paged       |  60 | 01               | PAGE_INDEX_TOO_NARROW@56
          paged       |  64 | 01               | PAGED_AXIS_NOT_ZERO
          paged       |  68 | 00               | BUFFER_SIZE_MISMATCH@101 BUFFER_OVERSIZED@117
          paged       |  72 | 03               | FIELD_OUT_OF_RANGE
          pagedBlocks | -20 | 01               | QUANTIZATION_NOT_ON_PAGES
          pagedBlocks | -16 | 02               | QUANTIZATION_NOT_ON_PAGES
          head        |  44 | 00               | COMPOSITION_RULE_INVALID
          head        |  44 | 01               | COMBINE_OP_INVALID@45
          head        |  48 | 00               | MEMBER_COUNT_INVALID
          head        |  48 | ffffffff         | MEMBER_COUNT_INVALID
          head        |  10 | 10               | SECTION_NOT_ON_LAYOUT DESCRIPTOR_LENGTH_TOO_SMALL@53
          head        |  10 | 01               | SECTION_NOT_ON_LAYOUT DESCRIPTOR_LENGTH_TOO_SMALL@53
          csf         |  10 | 02               | SECTION_NOT_ON_LAYOUT DESCRIPTOR_LENGTH_TOO_SMALL@193
          paged       |  10 | 02               | SECTION_NOT_ON_LAYOUT DESCRIPTOR_LENGTH_TOO_SMALL@133
          pagedHeads  | -16 | 00               | QUANTIZATION_NOT_ON_PAGES
          perTensor   | -16 | 06               | RESERVED_SCHEME_TAG
          perTensor   | -16 | 00               | INVALID_SCHEME_TAG
          perTensor   | -15 | 02               | UNSUPPORTED_SCHEME_VERSION
          perTensor   | -14 | 01               | RESERVED_FLAG_SET
          perTensor   | -12 | 0000c07f         | SCALE_INVALID
          perTensor   |  -8 | 80               | ZERO_POINT_OUT_OF_RANGE
          perTensor   |  -8 | 80ffffff         | ''
          perTensor   | -20 | 0f               | QUANTIZATION_LENGTH_TOO_SMALL@-1 DESCRIPTOR_SPARE_BYTES@-1
          perTensor   |  14 | 40               | STORAGE_TYPE_NOT_ON_SCHEME
          perChannel  | -16 | 02               | QUANTIZATION_AXIS_INVALID
          perChannel  |  20 | ffffffffffffffff | QUANTIZATION_AXIS_INVALID@101
          perChannel  | -12 | 00               | PARAMETER_BUFFER_INVALID
          perChannel  |  -8 | 03               | PARAMETER_BUFFER_INVALID
          perChannel  | -18 | 01               | PARAMETER_BUFFER_INVALID@-8
          perChannel  |  -8 | 01               | PARAMETER_BUFFER_SHARED BUFFER_COUNT_MISMATCH@-73
          perChannel  |  -4 | 01               | SCALE_TYPE_INVALID
          perChannel  |  61 | 14               | BUFFER_SIZE_MISMATCH
          perBlock    | -16 | 03               | BLOCK_SIZE_INVALID
          perBlock    | -16 | 08               | BLOCK_SIZE_INVALID
          perBlock    |  20 | 020000000000000006 | BLOCK_PARTIAL@89
          perBlock    |  20 | 030000000000000005 | BLOCK_PARTIAL@89 BUFFER_TOO_SMALL@45 BUFFER_SIZE_MISMATCH@61
          mxfp        |  28 | 18               | BLOCK_SIZE_INVALID@89 BUFFER_TOO_SMALL@45
          mxfp        |  28 | 00               | BLOCK_SIZE_INVALID@89 BUFFER_OVERSIZED@45
          wideMxfp    |  -8 | 0010             | BLOCK_SIZE_INVALID
          perBlock    | -12 | 02               | PARAMETER_BUFFER_INVALID
          perBlock    | -20 | 02               | QUANTIZATION_AXIS_INVALID
          perChannel  | -12 | 0300000003       | PARAMETER_BUFFER_INVALID PARAMETER_BUFFER_INVALID@-8
          shard       |  -8 | 03               | SHARD_OUT_OF_BOUNDS
          shard       |  -8 | ffffffffffffffff | SHARD_OUT_OF_BOUNDS
          shard       | -24 | ffffffffffffffff | SHARD_DYNAMIC
          extension   | -20 | 06               | EXTENSION_TYPE_INVALID
          extension   | -20 | 0c               | EXTENSION_WIDTH_ODD
          extension   | -16 | 02               | EXTENSION_TYPE_INVALID
          extension   | -15 | 01               | EXTENSION_TYPE_INVALID@-14
          extension   | -12 | 05               | EXTENSION_TYPE_INVALID
          extension   | -13 | 01               | EXTENSION_TYPE_INVALID
          extension   | -11 | 01               | EXTENSION_TYPE_INVALID
          extension   |  -8 | 01               | EXTENSION_TYPE_INVALID
          extension   | -20 | 00               | EXTENSION_TYPE_INVALID
          nibbles     | -16 | 01               | EXTENSION_TYPE_INVALID
          float       | -13 | 00               | ''
          float       | -13 | 02               | EXTENSION_TYPE_INVALID
          member      | -16 | 02               | MEMBER_ROLE_INVALID
          member      |  -1 | 01               | RESERVED_FIELD_SET
          statistics  | -72 | 7f               | RESERVED_FLAG_SET
          statistics  | -64 | 05               | STATISTICS_NNZ_MISMATCH
          statistics  | -72 | 3e0000000000000005 | ''
          statistics  | -50 | e0               | STATISTICS_INCONSISTENT@-56
          statistics  |  -9 | bf               | STATISTICS_INVALID@-16
          statistics  |  -8 | 05               | STATISTICS_INVALID
          statistics  |  -8 | 04               | ''
          statistics  | -16 | 0000000000000000 | ''
          statistics  | -48 | 000000000000f03f | ''
          statistics  | -48 | 0000000000000040 | STATISTICS_INCONSISTENT
          statistics  | -48 | 00000000000000c0 | STATISTICS_INCONSISTENT@-32
          sparsity    | -56 | 0000000000000000 | ''
          sparsity    | -56 | 000000000000f03f | ''
          sparsity    | -56 | 010000000000f03f | STATISTICS_INCONSISTENT
          """)
  void findsJustWhatWasBroken(String base, int offset, String hex, String expected) {
    byte[] bytes = patch(SOUND.get(base).build().encode(), offset, hex);
    List<Finding> findings = findings(bytes);
    assertThat(Inputs.placesNear(offset, bytes, findings)).as("%s", findings).isEqualTo(expected);

    FormatException thrown =
        catchThrowableOfType(FormatException.class, () -> TensorDescriptor.decode(bytes, 0));
    assertThat(Optional.ofNullable(thrown).map(FormatException::finding))
        .isEqualTo(new Report(findings).firstError());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          dense      |   6 | 3c | the descriptor is 60 bytes long; its fields need at least 61
          dense      |  10 | 28 | flags has reserved bits 0x20 set; they must be 0
          dense      |  14 | 00 | type tag 0x00 is never valid; allowed are 0x01-0x04
          dense      |  14 | 47 | type tag 0x47 is reserved; allowed are 0x01-0x04
          dense      |  14 | f0 | type 0xF0 has no extension section
          dense      |  44 | 00 | buffer_count is 0; row_major needs 1
          dense      |  45 | 2f | buffer 0 (data) has 47 bytes; it needs 48
          dense      |  27 | 10 | buffer 0 (data) has 48 bytes; it needs 2^64 or more
          dense      |  27 | 08 | buffer 0 (data) has 48 bytes; it needs 9223372036854775856
          dense      |  59 | 03 | memory class is peer; cpu allows standard, host_pinned, unified
          dense      |  57 | f00001 | private(0xF0) allows standard and the private classes
          paged      |  72 | 03 | kv_role is 3; it must be from 0 to 2
          perTensor  | -20 | 0f | the quantization section is 15 bytes long; its fields need at least 16
          perTensor  |  14 | 40 | the element type is float8_e4m3; per_tensor allows [int8,
          perChannel |  -8 | 01 | buffer_count is 3; row_major needs 1 and its quantization 1
          perBlock   | -16 | 03 | block_size is 3; it must be a power of two from 2 up
          mxfp       |  -8 | 08 | block_size is 8; it must be a power of two from 16 to 2048
          """)
  void saysWhatWasFoundAndWhatIsAllowed(String base, int offset, String hex, String expected) {
    assertThat(Inputs.messages(findings(patch(SOUND.get(base).build().encode(), offset, hex))))
        .anySatisfy(message -> assertThat(message).contains(expected));
  }

  @Test
  void onlyAGroupMayHaveAScalarHead() {
    assertThatThrownBy(tensor(INT8).layout(new Layout.Composite(Composition.PARTITION, 1))::build)
        .hasMessage(
            "RANK_NOT_ON_LAYOUT at byte 16: the rank is 0; a head of partition needs 1 or more");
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
    Layout reversed = new Layout.Tiled(Shape.of(2), ROWS, new Layout.Strided(List.of(-1L)));
    assertThat(findings(tensor(INT8, 4).layout(reversed).build().encode())).isEmpty();
  }

  @Test
  void everyKindOfPrivateTagNeedsAgreement() {
    OpaqueBytes none = OpaqueBytes.copyOf(new byte[0]);
    Stream.of(
            SOUND.get("extension"),
            tensor(INT8, 1).layout(new Layout.Private(0xF0, 1, none)).bufferSize(0, 1),
            tensor(INT8, 1).layout(new Layout.Composite(new Composition.Private(0xF0, 9), 1)),
            tensor(INT8, 1).quantization(new Quantization.Private(0xF0, 1, 0, none)))
        .map(DescriptorBuilder::build)
        .forEach(
            descriptor -> {
              assertThat(codes(Validator.on(Transport.IN_PROCESS).validate(descriptor).findings()))
                  .isEqualTo("PRIVATE_NOT_AGREED");
              assertThat(Inputs.SHALLOW.validate(descriptor).findings()).isEmpty();
            });
  }
}
