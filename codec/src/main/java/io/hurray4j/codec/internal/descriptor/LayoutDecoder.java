package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields of each layout, and checks them against the shape. They are packed, with no
 * padding; {@code r} is the rank.
 *
 * <pre>
 * strided      strides i64[r]
 * tiled        tile u64[r], outer u8, inner u8, 2 reserved, outer's fields, inner's fields
 * morton       bits u32[r]
 * hilbert      order u32, rank u32
 * coo          nnz u64, sorted u8, 7 reserved
 * csr, csc     nnz u64, 8 reserved
 * csf          nnz u64, mode order u32[r], 8 reserved
 * block_paged  page size u32, pages u64, axis u32, sequences u32, role u8, layer u32,
 *              index type u8, 6 reserved
 * composite    rule u8, combine u8, 2 reserved, members u32
 * private      id u64, length u32, data
 * </pre>
 */
final class LayoutDecoder {
  /** A 32-bit field that names nothing. */
  static final long NONE = 0xFFFF_FFFFL;

  private static final int MAX_TILE_LEVELS = 8;

  private final Cursor in;
  private final Shape shape;
  private final int rank;

  private LayoutDecoder(Cursor in, Shape shape) {
    this.in = in;
    this.shape = shape;
    this.rank = shape.rank();
  }

  /** Returns the layout of an assigned tag, or null if it reported an error. */
  static @Nullable Layout read(Cursor in, int tag, Shape shape) {
    int errors = in.errors();
    LayoutDecoder decoder = new LayoutDecoder(in, shape);
    decoder.checkRank(tag);
    int at = in.position();
    Layout layout = decoder.fields(tag, 1);
    if (in.errors() == errors && !shape.isDynamic()) {
      decoder.checkAgainstCount(layout, at);
    }
    return in.errors() == errors ? layout : null;
  }

  private void checkRank(int tag) {
    String needs =
        switch (tag) {
          case LayoutTags.ROW_MAJOR, LayoutTags.COMPOSITE -> null;
          case LayoutTags.CSR, LayoutTags.CSC -> rank == 2 ? null : "2";
          case LayoutTags.BLOCK_PAGED -> rank == 3 ? null : "3";
          case LayoutTags.CSF -> rank >= 3 ? null : "3 or more";
          case LayoutTags.HILBERT -> rank >= 2 ? null : "2 or more";
          default -> rank >= 1 ? null : "1 or more";
        };
    if (needs != null) {
      wrongRank(LayoutTags.name(tag), needs);
    }
  }

  private void checkAgainstCount(Layout layout, int at) {
    // Coordinates are unique and in bounds, so there cannot be more of them than elements.
    if (layout instanceof Layout.Sparse sparse
        && Unsigned.big(sparse.nnz()).compareTo(shape.elementCount()) > 0) {
      in.report(
          Rule.NNZ_TOO_LARGE,
          at,
          "nnz is "
              + Unsigned.text(sparse.nnz())
              + "; the shape has "
              + shape.elementCount()
              + " elements");
    } else if (layout instanceof Layout.Tiled tiled
        && Extent.hasLooseStrides(tiled, shape.toArray())) {
      in.report(
          Rule.TILING_UNEVEN, at, "the tiles' strides leave gaps or overlap; they should be dense");
    }
  }

  private void wrongRank(String layout, String needs) {
    in.report(
        Rule.RANK_NOT_ON_LAYOUT,
        DescriptorHeader.RANK,
        "the rank is " + rank + "; " + layout + " needs " + needs);
  }

  private Layout fields(int tag, int level) {
    return switch (tag) {
      case LayoutTags.ROW_MAJOR -> Layout.ROW_MAJOR;
      case LayoutTags.COLUMN_MAJOR -> Layout.COLUMN_MAJOR;
      case LayoutTags.STRIDED -> new Layout.Strided(in.u64List(rank));
      case LayoutTags.TILED -> tiled(level);
      case LayoutTags.MORTON -> morton();
      case LayoutTags.HILBERT -> hilbert();
      case LayoutTags.COO -> thenReserved(new Layout.Coo(in.u64(), in.bool("is_sorted")), 7);
      case LayoutTags.CSR -> thenReserved(new Layout.Csr(in.u64()), 8);
      case LayoutTags.CSC -> thenReserved(new Layout.Csc(in.u64()), 8);
      case LayoutTags.CSF -> thenReserved(new Layout.Csf(in.u64(), modeOrder()), 8);
      case LayoutTags.BLOCK_PAGED -> thenReserved(paged(), 6);
      case LayoutTags.COMPOSITE -> composite();
      default -> new Layout.Private(tag, in.u64(), OpaqueBytes.copyOf(in.bytes(in.u32())));
    };
  }

  private Layout thenReserved(Layout layout, int length) {
    in.reserved(length);
    return layout;
  }

  private Layout tiled(int level) {
    int at = in.position();
    if (level > MAX_TILE_LEVELS) {
      throw in.stop(Rule.TILING_TOO_DEEP, at, "found a ninth level of tiles; the most is 8");
    }
    Shape tile = Shape.of(in.u64s(rank));
    for (int k = 0; k < rank; k++) {
      if (tile.size(k) == 0) {
        in.report(
            Rule.TILE_SIZE_ZERO, at + 8L * k, "tile_shape[" + k + "] is 0; it must be 1 or more");
      }
    }
    int outer = tileOrder("outer_layout", LayoutTags.STRIDED);
    int inner = tileOrder("inner_layout", LayoutTags.TILED);
    in.reserved(2);
    Layout.Tiled tiled = new Layout.Tiled(tile, fields(outer, level), fields(inner, level + 1));
    if (tiled.inner() instanceof Layout.Tiled nested && !divides(nested.tile(), tile)) {
      in.report(
          Rule.TILING_UNEVEN, at, "inner tiles " + nested.tile() + " do not divide tile " + tile);
    }
    return tiled;
  }

  private int tileOrder(String field, int last) {
    int tag = in.u8();
    if (tag < LayoutTags.ROW_MAJOR || tag > last) {
      throw in.stop(
          Rule.TILE_ORDER_INVALID,
          in.position() - 1,
          field + " is " + Text.hex(tag) + "; it must be from 0x01 to " + Text.hex(last));
    }
    return tag;
  }

  private boolean divides(Shape inner, Shape outer) {
    return IntStream.range(0, rank)
        .allMatch(
            k -> inner.size(k) == 0 || Long.remainderUnsigned(outer.size(k), inner.size(k)) == 0);
  }

  private Layout morton() {
    int at = in.position();
    List<Long> bits = in.u32List(rank);
    for (int k = 0; k < rank; k++) {
      long size = shape.size(k);
      long width = bits.get(k);
      String found = "morton_bits[" + k + "] is " + width;
      if (width == 0) {
        in.report(Rule.MORTON_BITS_ZERO, at + 4L * k, found + "; it must be 1 or more");
      } else if (size != Shape.DYNAMIC && width < Long.SIZE && Unsigned.less(1L << width, size)) {
        in.report(
            Rule.MORTON_DIMENSION_TOO_LARGE,
            at + 4L * k,
            found + ", too few to index a dimension of " + Unsigned.text(size));
      }
    }
    if (bits.stream().distinct().count() > 1) {
      in.report(
          Rule.MORTON_BITS_UNEQUAL, at, "morton_bits are " + bits + "; unequal ones leave gaps");
    }
    return new Layout.Morton(bits);
  }

  private Layout hilbert() {
    int at = in.position();
    long order = in.u32();
    long curveRank = in.u32();
    if (curveRank != rank) {
      in.report(
          Rule.RANK_MISMATCH, at + 4, "hilbert_rank is " + curveRank + "; the rank is " + rank);
    }
    if (order == 0) {
      in.report(Rule.HILBERT_ORDER_ZERO, at, "hilbert_order is 0; it must be 1 or more");
      return new Layout.Hilbert(order);
    }
    for (int k = 0; k < rank; k++) {
      long size = shape.size(k);
      if (order >= Long.SIZE || size != 1L << order) {
        in.report(
            Rule.HILBERT_SHAPE_MISMATCH,
            DescriptorHeader.BYTES + 8L * k,
            "dimension " + k + " is " + Unsigned.text(size) + "; it must be 2^" + order);
      }
    }
    return new Layout.Hilbert(order);
  }

  private List<Long> modeOrder() {
    int at = in.position();
    List<Long> order = in.u32List(rank);
    if (order.stream().filter(axis -> axis < rank).distinct().count() != rank) {
      in.report(
          Rule.MODE_ORDER_NOT_PERMUTATION,
          at,
          "mode_order is " + order + "; it must name each of the " + rank + " dimensions once");
    }
    return order;
  }

  private Layout paged() {
    int at = in.position();
    long pageSize = in.u32();
    if (pageSize == 0) {
      in.report(Rule.PAGE_SIZE_ZERO, at, "page_size is 0; it must be 1 or more");
    }
    long pages = in.u64();
    long axis = in.u32();
    if (axis != 0) {
      in.report(Rule.PAGED_AXIS_NOT_ZERO, at + 12, "paged_axis is " + axis + "; it must be 0");
    }
    long sequences = in.u32();
    Layout.BlockPaged.Role[] roles = Layout.BlockPaged.Role.values();
    Layout.BlockPaged.Role role = roles[in.choice("kv_role", roles.length)];
    long layer = in.u32();
    boolean wide = in.bool("block_table_index_type");
    if (!wide && Unsigned.less(NONE, pages)) {
      in.report(
          Rule.PAGE_INDEX_TOO_NARROW,
          at + 4,
          "num_pages is " + Unsigned.text(pages) + "; past 4294967295 the indexes must be 64-bit");
    }
    OptionalLong scoped = layer == NONE ? OptionalLong.empty() : OptionalLong.of(layer);
    return new Layout.BlockPaged(pageSize, pages, sequences, role, scoped, wide);
  }

  private Layout composite() {
    int at = in.position();
    Composition composition = composition(in.u8(), in.u8(), at);
    in.reserved(2);
    long members = in.u32();
    if (members == NONE) {
      in.report(Rule.MEMBER_COUNT_INVALID, at + 4, "member_count is 0xFFFFFFFF, which is reserved");
    } else if (members == 0
        && composition instanceof Composition.Named named
        && named.isOverlay()) {
      in.report(Rule.MEMBER_COUNT_INVALID, at + 4, "member_count is 0; an overlay needs its base");
    }
    if (rank == 0 && composition == Composition.Named.GROUP) {
      in.report(
          Rule.SCALAR_GROUP_HEAD,
          DescriptorHeader.RANK,
          "the rank is 0; a head's should be 1 or more");
    } else if (rank == 0 && composition != null) {
      wrongRank("a head of " + composition, "1 or more");
    }
    return new Layout.Composite(composition == null ? Composition.GROUP : composition, members);
  }

  private @Nullable Composition composition(int rule, int combineOp, int at) {
    if (TagSpace.isPrivate(rule)) {
      in.sink().onPrivateTag("composition rule " + TagSpace.privateName(rule), at);
      return new Composition.Private(rule, combineOp);
    }
    boolean ruleKnown = false;
    for (Composition named : Composition.Named.values()) {
      if (named.rule() == rule && named.combineOp() == combineOp) {
        return named;
      }
      ruleKnown |= named.rule() == rule;
    }
    if (ruleKnown) {
      in.report(
          Rule.COMBINE_OP_INVALID,
          at + 1,
          "combine_op is " + combineOp + "; an overlay needs 1 or 2, and the other rules 0");
    } else {
      in.report(
          Rule.COMPOSITION_RULE_INVALID,
          at,
          "composition_rule is " + Text.hex(rule) + "; allowed are 0x01-0x03 and 0xF0-0xFE");
    }
    return null;
  }
}
