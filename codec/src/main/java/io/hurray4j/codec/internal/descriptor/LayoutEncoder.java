package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.internal.bytes.Output;

/** Writes the fields of each layout, as {@link LayoutDecoder} lists them. */
final class LayoutEncoder {
  private LayoutEncoder() {}

  static void write(Output out, Layout layout, int rank) {
    if (layout instanceof Layout.Strided strided) {
      out.u64s("strides", strided.strides(), rank);
    } else if (layout instanceof Layout.Tiled tiled) {
      writeTiled(out, tiled, rank);
    } else if (layout instanceof Layout.Morton morton) {
      out.u32s("morton_bits", morton.bits(), rank);
    } else if (layout instanceof Layout.Hilbert hilbert) {
      out.u32(hilbert.order()).u32(rank);
    } else if (layout instanceof Layout.Coo coo) {
      out.u64(coo.nnz()).bool(coo.isSorted()).zeros(7);
    } else if (layout instanceof Layout.Csf csf) {
      out.u64(csf.nnz()).u32s("mode_order", csf.modeOrder(), rank).zeros(8);
    } else if (layout instanceof Layout.Sparse matrix) {
      out.u64(matrix.nnz()).zeros(8);
    } else if (layout instanceof Layout.BlockPaged paged) {
      writePaged(out, paged);
    } else if (layout instanceof Layout.Composite head) {
      Composition composition = head.composition();
      out.u8(composition.rule()).u8(composition.combineOp()).zeros(2).u32(head.memberCount());
    } else if (layout instanceof Layout.Private extension) {
      out.u64(extension.id()).sized(extension.data().toArray());
    }
  }

  private static void writeTiled(Output out, Layout.Tiled tiled, int rank) {
    out.u64s("tile_shape", tiled.tile().toArray(), rank);
    out.u8(tiled.outer().toByte()).u8(tiled.inner().toByte()).zeros(2);
    write(out, tiled.outer(), rank);
    write(out, tiled.inner(), rank);
  }

  private static void writePaged(Output out, Layout.BlockPaged paged) {
    out.u32(paged.pageSize()).u64(paged.pageCount()).u32(0).u32(paged.sequenceCount());
    out.u8(paged.role().toByte()).u32(paged.layer().orElse(LayoutDecoder.NONE));
    out.bool(paged.wideIndexes()).zeros(6);
  }
}
