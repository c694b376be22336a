package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Numbers.DYNAMIC;
import static io.hurray4j.fuzz.naive.Numbers.NONE;
import static io.hurray4j.fuzz.naive.Refused.require;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Shape;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.LongStream;

/** The fields of each layout, and the rules that tie them to the shape. */
final class NaiveLayouts {
  private NaiveLayouts() {}

  static Layout read(In in, int tag, long[] shape, Context context) {
    int rank = shape.length;
    Layout layout =
        switch (tag) {
          case 1, 2, 3, 4 -> order(in, tag, rank, 1);
          case 5 -> morton(in, shape);
          case 6, 7, 8, 9 -> sparse(in, tag, shape);
          case 0x0A -> paged(in, rank);
          case 0x0B -> head(in, context);
          case 0x40 -> hilbert(in, shape);
          default -> {
            require(context.isPrivate(tag), "the layout is assigned");
            yield new Layout.Private(tag, in.u64(), OpaqueBytes.copyOf(in.take(in.u32())));
          }
        };
    boolean isGroup =
        layout instanceof Layout.Composite head && head.composition().equals(Composition.GROUP);
    require(rank > 0 || tag == 1 || isGroup, "a scalar is row-major");
    return layout;
  }

  private static Layout order(In in, int tag, int rank, int level) {
    if (tag <= 2) {
      return tag == 1 ? Layout.ROW_MAJOR : Layout.COLUMN_MAJOR;
    } else if (tag == 3) {
      return new Layout.Strided(in.list(rank, 8));
    }
    require(level <= 8, "tiles nest at most 8 deep");
    long[] tile = in.array(rank, 8);
    require(!Numbers.has(tile, 0), "a tile is not empty");
    int outer = in.u8();
    int inner = in.u8();
    require(outer >= 1 && outer <= 3 && inner >= 1 && inner <= 4, "the orders are listed ones");
    in.zeros(2);
    return new Layout.Tiled(
        Shape.of(tile), order(in, outer, rank, level), order(in, inner, rank, level + 1));
  }

  private static Layout morton(In in, long[] shape) {
    List<Long> bits = in.list(shape.length, 4);
    for (int k = 0; k < shape.length; k++) {
      require(bits.get(k) > 0, "each dimension has a bit");
      require(
          shape[k] == DYNAMIC
              || shape[k] == 0
              || Numbers.big(shape[k] - 1).bitLength() <= bits.get(k),
          "the bits can index the dimension");
    }
    return new Layout.Morton(bits);
  }

  private static Layout hilbert(In in, long[] shape) {
    long order = in.u32();
    require(order > 0 && in.u32() == shape.length && shape.length >= 2, "the curve exists");
    for (long size : shape) {
      require(
          Numbers.isPowerOfTwo(size) && Numbers.big(size).bitLength() == order + 1,
          "each dimension is 2^order");
    }
    return new Layout.Hilbert(order);
  }

  private static Layout sparse(In in, int tag, long[] shape) {
    long nnz = in.u64();
    require(
        Numbers.has(shape, DYNAMIC) || Numbers.big(nnz).compareTo(Numbers.product(shape)) <= 0,
        "no more is stored than the shape has");
    Layout layout;
    if (tag == 6) {
      layout = new Layout.Coo(nnz, in.bool());
    } else if (tag == 9) {
      List<Long> order = in.list(shape.length, 4);
      require(shape.length >= 3, "a tree has rank 3 or more");
      require(LongStream.range(0, shape.length).allMatch(order::contains), "each mode is named");
      layout = new Layout.Csf(nnz, order);
    } else {
      require(shape.length == 2, "a matrix has rank 2");
      layout = tag == 7 ? new Layout.Csr(nnz) : new Layout.Csc(nnz);
    }
    in.zeros(tag == 6 ? 7 : 8);
    return layout;
  }

  private static Layout paged(In in, int rank) {
    long pageSize = in.u32();
    long pages = in.u64();
    require(rank == 3 && pageSize >= 1 && in.u32() == 0, "pages run along axis 0 of 3");
    long sequences = in.u32();
    int role = in.u8();
    long layer = in.u32();
    boolean wide = in.bool();
    in.zeros(6);
    require(role <= 2, "the role is a listed one");
    require(wide || !Numbers.below(NONE, pages), "the indexes can count the pages");
    return new Layout.BlockPaged(
        pageSize,
        pages,
        sequences,
        Layout.BlockPaged.Role.valueOf(List.of("KEY", "VALUE", "GENERIC").get(role)),
        layer == NONE ? OptionalLong.empty() : OptionalLong.of(layer),
        wide);
  }

  private static Layout head(In in, Context context) {
    int rule = in.u8();
    int operation = in.u8();
    in.zeros(2);
    long members = in.u32();
    require(members != NONE && (rule != 2 || members > 0), "the count is definite, with any base");
    Composition composition =
        switch (rule << 8 | operation) {
          case 0x0100 -> Composition.PARTITION;
          case 0x0201 -> Composition.OVERLAY_REPLACE;
          case 0x0202 -> Composition.OVERLAY_ADD;
          case 0x0300 -> Composition.GROUP;
          default -> {
            require(context.isPrivate(rule), "the rule and its operation are listed ones");
            yield new Composition.Private(rule, operation);
          }
        };
    return new Layout.Composite(composition, members);
  }
}
