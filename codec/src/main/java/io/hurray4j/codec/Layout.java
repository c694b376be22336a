package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.descriptor.LayoutTags;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/**
 * How elements are placed in buffers. Immutable, equal by value. Most of a layout's rules involve
 * the shape, so all are checked when it becomes part of a {@link TensorDescriptor}. Counts are
 * unsigned.
 */
public sealed interface Layout {
  Layout ROW_MAJOR = Contiguous.ROW_MAJOR;
  Layout COLUMN_MAJOR = Contiguous.COLUMN_MAJOR;

  /** Returns the layout tag, from 1 to 254. */
  int toByte();

  /** Elements with no gaps, the last dimension or the first varying fastest. */
  enum Contiguous implements Layout {
    ROW_MAJOR,
    COLUMN_MAJOR;

    @Override
    public int toByte() {
      return this == ROW_MAJOR ? LayoutTags.ROW_MAJOR : LayoutTags.COLUMN_MAJOR;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A signed step in elements along each dimension. */
  record Strided(List<Long> strides) implements Layout {
    public Strided {
      strides = List.copyOf(strides);
    }

    @Override
    public int toByte() {
      return LayoutTags.STRIDED;
    }
  }

  /**
   * Equal tiles, those on the boundary padded.
   *
   * @param outer the order of the tiles: contiguous, or strided in units of tiles
   * @param inner the order within a tile: contiguous, strided, or tiled again, 8 levels at most
   */
  record Tiled(Shape tile, Layout outer, Layout inner) implements Layout {
    @Override
    public int toByte() {
      return LayoutTags.TILED;
    }
  }

  /** Z-order, with this many index bits for each dimension. */
  record Morton(List<Long> bits) implements Layout {
    public Morton {
      bits = List.copyOf(bits);
    }

    @Override
    public int toByte() {
      return LayoutTags.MORTON;
    }
  }

  /** Along a Hilbert curve; every dimension is 2 to the power of {@code order}. */
  record Hilbert(long order) implements Layout {
    @Override
    public int toByte() {
      return LayoutTags.HILBERT;
    }
  }

  /** A layout that stores only some elements, in buffer 0, and their positions in the others. */
  sealed interface Sparse extends Layout {
    /** Returns the number of stored elements. */
    long nnz();
  }

  /** Values, then one coordinate tuple for each. */
  record Coo(long nnz, boolean isSorted) implements Sparse {
    @Override
    public int toByte() {
      return LayoutTags.COO;
    }
  }

  /** A matrix as values, their columns, and where each row starts. */
  record Csr(long nnz) implements Sparse {
    @Override
    public int toByte() {
      return LayoutTags.CSR;
    }
  }

  /** A matrix as values, their rows, and where each column starts. */
  record Csc(long nnz) implements Sparse {
    @Override
    public int toByte() {
      return LayoutTags.CSC;
    }
  }

  /** Values, then pointers and coordinates for each level of a tree over {@code modeOrder}. */
  record Csf(long nnz, List<Long> modeOrder) implements Sparse {
    public Csf {
      modeOrder = List.copyOf(modeOrder);
    }

    @Override
    public int toByte() {
      return LayoutTags.CSF;
    }
  }

  /**
   * A key-value cache: a pool of pages, a block table, and where each sequence starts in it.
   *
   * @param layer the transformer layer, if the tensor belongs to one
   * @param wideIndexes whether the two index buffers hold 64-bit and not 32-bit numbers
   */
  record BlockPaged(
      long pageSize,
      long pageCount,
      long sequenceCount,
      Role role,
      OptionalLong layer,
      boolean wideIndexes)
      implements Layout {
    /** What the cache holds, in wire order. */
    public enum Role {
      KEY(0),
      VALUE(1),
      GENERIC(2);

      private final int tag;

      Role(int tag) {
        this.tag = tag;
      }

      /** Returns the wire byte. */
      public int toByte() {
        return tag;
      }

      @Override
      public String toString() {
        return name().toLowerCase(Locale.ROOT);
      }
    }

    @Override
    public int toByte() {
      return LayoutTags.BLOCK_PAGED;
    }
  }

  /** A head with no data, made of the next {@code memberCount} tensors. */
  record Composite(Composition composition, long memberCount) implements Layout {
    @Override
    public int toByte() {
      return LayoutTags.COMPOSITE;
    }
  }

  /** A private layout, tag 0xF0 to 0xFE. */
  record Private(int toByte, long id, OpaqueBytes data) implements Layout {
    public Private {
      TagSpace.requirePrivate(toByte);
    }
  }
}
