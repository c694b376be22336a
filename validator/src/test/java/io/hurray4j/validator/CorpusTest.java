package io.hurray4j.validator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.StreamWriter;
import io.hurray4j.codec.TensorDescriptor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** What the Rust reference wrote, and descriptors made invalid from that. */
@EnabledIfSystemProperty(
    named = "corpus",
    matches = ".+",
    disabledReason = "give the corpus's folder as -Dcorpus=DIR")
class CorpusTest {
  private static final Path CORPUS = Path.of(System.getProperty("corpus", ""));

  // The manifest states each broken rule in words; these are our codes for them.
  private static final String CODES =
      """
      BAD_MAGIC: magic
      UNSUPPORTED_VERSION: major_too_new major_zero
      DESCRIPTOR_LENGTH_TOO_SMALL: length_below_20 length_cuts_fields
      RESERVED_FLAG_SET: reserved_flag stats_reserved_bit
      INVALID_TYPE_TAG: type_invalid
      RESERVED_TYPE_TAG: type_unassigned
      RESERVED_LAYOUT_TAG: layout_unassigned
      RANK_TOO_LARGE: rank_65
      EXTENSION_FLAG_MISMATCH: ext_tag_without_section ext_section_without_tag
      ALIGNMENT_NOT_POWER_OF_TWO: align_not_power_of_two
      ALIGNMENT_BELOW_MINIMUM: align_below_64
      INVALID_DEVICE_TAG: device_ff
      RESERVED_DEVICE_TAG: device_reserved
      RESERVED_SYNC_MODE: sync_reserved
      SYNC_MODE_ON_CPU: cpu_sync_nonzero
      RESERVED_MEMORY_CLASS: class_reserved
      MEMORY_CLASS_NOT_ON_DEVICE: device_class_pair private_class_named_device
      RESERVED_BYTE_SET: handle_reserved_byte
      MIXED_DEVICES: mixed_devices
      MIXED_MEMORY_CLASSES: mixed_classes
      BUFFER_COUNT_MISMATCH: no_buffers dense_two_buffers csr_two_buffers head_with_buffer
      BUFFER_TOO_SMALL: row_major_buffer_short tiled_no_room_for_padding
      BYTE_OFFSET_OUT_OF_BOUNDS: offset_past_buffer
      BYTE_OFFSET_NOT_ZERO: sparse_offset_nonzero
      RANK_NOT_ON_LAYOUT: scalar_strided csr_rank_3
      ELEMENT_BEFORE_BUFFER: strided_before_start
      TILE_SIZE_ZERO: tile_size_zero
      TILING_TOO_DEEP: tiled_9_levels
      MORTON_DIMENSION_TOO_LARGE: morton_dim_too_large
      HILBERT_SHAPE_MISMATCH: hilbert_wrong_shape
      MODE_ORDER_NOT_PERMUTATION: csf_mode_order_repeats
      SECTION_NOT_ON_LAYOUT: csf_with_shard
      PAGED_AXIS_NOT_ZERO: paged_axis_nonzero
      MEMBER_COUNT_INVALID: head_open_count
      SHARD_OUT_OF_BOUNDS: shard_out_of_bounds shard_offset_wraps
      STATISTICS_NNZ_MISMATCH: stats_nnz_differs
      EXTENSION_TYPE_INVALID: ext_odd_sub_byte_width
      MEMBER_ROLE_INVALID: member_role_reserved
      INVALID_SCHEME_TAG: quant_scheme_invalid
      SCALE_INVALID: quant_scale_unusable
      ZERO_POINT_OUT_OF_RANGE: quant_zero_point_range
      STORAGE_TYPE_NOT_ON_SCHEME: quant_float_storage
      QUANTIZATION_AXIS_INVALID: quant_axis_past_rank
      PARAMETER_BUFFER_INVALID: quant_scale_is_data
      BUFFER_SIZE_MISMATCH: quant_scale_size
      BLOCK_SIZE_INVALID: quant_block_not_power_of_two quant_mxfp_partial_block
      """;

  @FunctionalInterface
  private interface Check {
    void run(JsonNode item, byte[] bytes) throws IOException;
  }

  private static Stream<DynamicTest> each(String folder, String list, Check check)
      throws IOException {
    JsonNode items =
        new ObjectMapper()
            .readTree(CORPUS.resolve(folder).resolve("manifest.json").toFile())
            .get(list);
    assertThat(items).isNotEmpty();
    return items
        .valueStream()
        .map(
            item -> {
              String path = item.path(item.has("path") ? "path" : "file").asText();
              return DynamicTest.dynamicTest(
                  path,
                  () -> check.run(item, Files.readAllBytes(CORPUS.resolve(folder).resolve(path))));
            });
  }

  private static Report validate(Validator validator, String kind, byte[] bytes)
      throws IOException {
    return switch (kind) {
      case "descriptor" -> validator.validateDescriptor(ByteBuffer.wrap(bytes));
      case "stream" -> new Report(Inputs.streamFindings(validator, bytes));
      default -> new Report(Inputs.fileFindings(validator, bytes));
    };
  }

  /** Decodes a descriptor, and checks that its fields alone give its bytes again. */
  private static TensorDescriptor roundTrip(byte[] bytes) {
    TensorDescriptor descriptor = TensorDescriptor.decode(bytes, 0);
    assertThat(descriptor.toBuilder().build().encode()).isEqualTo(bytes);
    return descriptor;
  }

  @TestFactory
  Stream<DynamicTest> validItemsHaveNoErrorAndAreWrittenBack() throws IOException {
    return each(
        "open",
        "items",
        (item, bytes) -> {
          String kind = item.get("kind").asText();
          assertThat(validate(Inputs.DEEP, kind, bytes).firstError()).isEmpty();
          assertThat(validate(Inputs.DEEP.withPrivateTags(false), kind, bytes).isValid())
              .isNotEqualTo(item.path("private").asBoolean());
          switch (kind) {
            case "descriptor" -> roundTrip(bytes);
            case "stream" -> assertThat(rewriteStream(bytes)).isEqualTo(bytes);
            default -> rewriteFile(bytes);
          }
        });
  }

  private static byte[] rewriteStream(byte[] bytes) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    StreamWriter writer = StreamWriter.wrap(Channels.newChannel(out));
    StreamReader reader = StreamReader.wrap(Inputs.pipe(bytes), Limits.defaults());
    for (TensorDescriptor tensor = reader.next(); tensor != null; tensor = reader.next()) {
      List<ByteSource> buffers = new ArrayList<>();
      while (buffers.size() < tensor.buffers().size()) {
        buffers.add(ByteSource.wrap(Channels.newInputStream(reader.nextBuffer()).readAllBytes()));
      }
      writer.write(roundTrip(tensor.encode()), buffers);
    }
    writer.finish();
    return out.toByteArray();
  }

  // The reference's files have quirks that ours do not, so the contents are what must be the same.
  private static void rewriteFile(byte[] bytes) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    HurrayFile theirs = HurrayFile.open(ByteSource.wrap(bytes), Limits.defaults());
    HurrayFileWriter.Options options =
        new HurrayFileWriter.Options(theirs.metadata(), theirs.dataAlignment(), true);
    try (HurrayFileWriter writer = HurrayFileWriter.wrap(Channels.newChannel(out), options)) {
      for (HurrayFile.Entry entry : theirs.entries()) {
        writer.write(entry.name(), roundTrip(entry.descriptor().encode()), buffers(theirs, entry));
      }
      writer.commit();
    }
    assertThat(Inputs.codes(Inputs.fileFindings(Inputs.DEEP, out.toByteArray())))
        .doesNotContain("PADDING", "FLAG");
    HurrayFile ours = HurrayFile.open(ByteSource.wrap(out.toByteArray()), Limits.defaults());
    assertThat(ours.metadata()).containsExactlyEntriesOf(theirs.metadata());
    assertThat(contents(ours)).isEqualTo(contents(theirs));
  }

  private static List<ByteSource> buffers(HurrayFile file, HurrayFile.Entry entry) {
    return IntStream.range(0, entry.bufferOffsets().size())
        .mapToObj(i -> file.buffer(entry, i))
        .toList();
  }

  private static List<Object> contents(HurrayFile file) throws IOException {
    List<Object> contents = new ArrayList<>();
    for (HurrayFile.Entry entry : file.entries()) {
      contents.addAll(List.of(entry.name(), entry.descriptor()));
      for (ByteSource buffer : buffers(file, entry)) {
        contents.add(
            OpaqueBytes.copyOf(Channels.newInputStream(buffer.newChannel()).readAllBytes()));
      }
    }
    return contents;
  }

  @TestFactory
  Stream<DynamicTest> invalidItemsAreRefusedForTheirRuleAlone() throws IOException {
    return each(
        "open",
        "invalid",
        (item, bytes) -> {
          String name = item.get("path").asText().replaceAll("invalid/|\\.bin", "");
          String code =
              CODES
                  .lines()
                  .filter(line -> (line + " ").contains(" " + name + " "))
                  .findFirst()
                  .orElseThrow();
          assertThat(
                  validate(Inputs.SHALLOW, "descriptor", bytes).findings().stream()
                      .filter(Finding::isError)
                      .map(Finding::rule))
              .containsOnly(Rule.valueOf(code.substring(0, code.indexOf(':'))));
        });
  }

  @TestFactory
  Stream<DynamicTest> theReferencesOwnDescriptorsReadAsItSays() throws IOException {
    return each(
        "upstream",
        "descriptors",
        (item, bytes) -> {
          assertThat(validate(Inputs.DEEP.withPrivateTags(false), "descriptor", bytes).firstError())
              .isEmpty();
          TensorDescriptor tensor = roundTrip(bytes);
          Map<String, Object> found =
              Map.of(
                  "version_major", 1,
                  "version_minor", tensor.minorVersion(),
                  "element_type_tag", tensor.elementType().toByte(),
                  "element_type", tensor.elementType().toString(),
                  "shape", tensor.shape().toArray(),
                  "byte_offset", tensor.byteOffset(),
                  "layout_tag", tensor.layout().toByte(),
                  "buffer_byte_sizes",
                      tensor.buffers().stream().map(BufferHandle::byteSize).toList(),
                  "has_quantization", tensor.quantization().isPresent(),
                  "has_shard", tensor.shard().isPresent());
          ObjectMapper json = new ObjectMapper();
          assertThat(json.readTree(json.writeValueAsString(found))).isEqualTo(item.get("expect"));
        });
  }

  @TestFactory
  Stream<DynamicTest> theReferencesOwnFilesReadAsItSays() throws IOException {
    return each(
        "upstream",
        "files",
        (item, bytes) -> {
          assertThat(validate(Inputs.DEEP, "file", bytes).firstError()).isEmpty();
          HurrayFile file = HurrayFile.open(ByteSource.wrap(bytes), Limits.defaults());
          assertThat(file.entries()).hasSameSizeAs(item.get("tensors"));
          for (JsonNode expected : item.get("tensors")) {
            TensorDescriptor tensor =
                file.find(expected.get("name").asText()).orElseThrow().descriptor();
            assertThat(tensor.elementType()).hasToString(expected.get("element_type").asText());
            assertThat(tensor.shape().toString())
                .isEqualToIgnoringWhitespace(expected.get("shape").toString());
            assertThat(tensor.buffers().get(0).byteSize())
                .isEqualTo(expected.get("data_bytes").asLong());
          }
          for (JsonNode pair : item.get("kv")) {
            assertThat(file.metadata().get(pair.get("key").asText()))
                .isEqualTo(
                    pair.get("value_int").isNull()
                        ? new MetadataValue.Utf8(pair.get("value_string").asText())
                        : new MetadataValue.Int64(pair.get("value_int").asLong()));
          }
        });
  }
}
