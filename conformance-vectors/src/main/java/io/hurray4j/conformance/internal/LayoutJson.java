package io.hurray4j.conformance.internal;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.codec.Composition;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Layout.BlockPaged;
import io.hurray4j.codec.OpaqueBytes;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The layout-specific fields. */
final class LayoutJson {
  private static final long NO_LAYER = 0xFFFF_FFFFL;

  private LayoutJson() {}

  static void write(Layout layout, ObjectNode json) {
    if (layout instanceof Layout.Sparse sparse) {
      json.put("nnz", Long.toUnsignedString(sparse.nnz()));
    }
    switch (layout) {
      case Layout.Contiguous ignored -> {}
      case Layout.Csr ignored -> {}
      case Layout.Csc ignored -> {}
      case Layout.Strided strided -> writeStrides(strided, json, "strides");
      case Layout.Tiled tiled -> {
        JsonLines.putUnsigned(json, "tile_shape", tiled.tile().toArray());
        json.put("outer_layout", tiled.outer().toByte())
            .put("inner_layout", tiled.inner().toByte());
        writeStrides(tiled.outer(), json, "outer_strides");
        writeStrides(tiled.inner(), json, "inner_strides");
        if (tiled.inner() instanceof Layout.Tiled inner) {
          write(inner, json.putObject("inner"));
        }
      }
      case Layout.Morton morton -> morton.bits().forEach(json.putArray("morton_bits")::add);
      case Layout.Hilbert hilbert -> json.put("hilbert_order", hilbert.order());
      case Layout.Coo coo -> json.put("is_sorted", coo.isSorted());
      case Layout.Csf csf -> csf.modeOrder().forEach(json.putArray("mode_order")::add);
      case BlockPaged paged ->
          json.put("page_size", paged.pageSize())
              .put("num_pages", Long.toUnsignedString(paged.pageCount()))
              .put("num_seqs", paged.sequenceCount())
              .put("kv_role", paged.role().toByte())
              .put("layer_index", paged.layer().orElse(NO_LAYER))
              .put("block_table_index_type", paged.wideIndexes() ? 1 : 0);
      case Layout.Composite head ->
          json.put("composition_rule", head.composition().rule())
              .put("combine_op", head.composition().combineOp())
              .put("member_count", head.memberCount());
      case Layout.Private extension ->
          json.put("extension_layout_id", Long.toUnsignedString(extension.id()))
              .put("extension_data", extension.data().toString());
    }
  }

  private static void writeStrides(Layout layout, ObjectNode json, String key) {
    if (layout instanceof Layout.Strided strided) {
      ArrayNode strides = json.putArray(key);
      strided.strides().forEach(stride -> strides.add(stride.toString()));
    }
  }

  static Layout read(int tag, Fields layout) {
    return switch (tag) {
      case 0x01, 0x02, 0x03 -> order(tag, layout, "strides");
      case 0x04 -> tiled(layout);
      case 0x05 -> new Layout.Morton(layout.each("morton_bits", Fields::number));
      case 0x06 -> new Layout.Coo(layout.unsigned("nnz"), layout.bool("is_sorted"));
      case 0x07 -> new Layout.Csr(layout.unsigned("nnz"));
      case 0x08 -> new Layout.Csc(layout.unsigned("nnz"));
      case 0x09 ->
          new Layout.Csf(layout.unsigned("nnz"), layout.each("mode_order", Fields::number));
      case 0x0A -> paged(layout);
      case 0x0B -> new Layout.Composite(composition(layout), layout.number("member_count"));
      case 0x40 -> new Layout.Hilbert(layout.number("hilbert_order"));
      default ->
          new Layout.Private(
              tag,
              layout.unsigned("extension_layout_id"),
              OpaqueBytes.copyOf(layout.bytes("extension_data")));
    };
  }

  private static Layout order(int tag, Fields layout, String stridesKey) {
    return switch (tag) {
      case 0x01 -> Layout.ROW_MAJOR;
      case 0x02 -> Layout.COLUMN_MAJOR;
      case 0x03 -> new Layout.Strided(layout.each(stridesKey, Fields::signed));
      default -> tiled(layout.object("inner"));
    };
  }

  private static Layout tiled(Fields layout) {
    return new Layout.Tiled(
        layout.shape("tile_shape"),
        order(layout.int32("outer_layout"), layout, "outer_strides"),
        order(layout.int32("inner_layout"), layout, "inner_strides"));
  }

  private static Layout paged(Fields layout) {
    long layer = layout.number("layer_index");
    return new BlockPaged(
        layout.number("page_size"),
        layout.unsigned("num_pages"),
        layout.number("num_seqs"),
        layout.tagged("kv_role", BlockPaged.Role.values(), BlockPaged.Role::toByte),
        layer == NO_LAYER ? OptionalLong.empty() : OptionalLong.of(layer),
        layout.int32("block_table_index_type") == 1);
  }

  private static Composition composition(Fields layout) {
    int rule = layout.int32("composition_rule");
    int op = layout.int32("combine_op");
    return Stream.<Composition>of(Composition.Named.values())
        .filter(named -> named.rule() == rule && named.combineOp() == op)
        .findAny()
        .orElseGet(() -> new Composition.Private(rule, op));
  }
}
