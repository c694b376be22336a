package io.hurray4j.codec.internal.descriptor;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;
import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Computes the minimum size of each buffer of a tensor, for both the builder and the decoder. The
 * fields must have passed their own checks.
 */
public final class BufferNeeds {
  /** How a buffer's size must relate to what it holds. */
  enum Fit {
    /** Large enough; more draws a warning. */
    AT_LEAST,
    /** Exactly so large. */
    EXACTLY,
    /** Any multiple of one entry, since the size is what tells how many there are. */
    ENTRIES
  }

  /** What one buffer holds. {@code bytes} is null where the fields leave the size open. */
  record Need(String name, Fit fit, @Nullable BigInteger bytes) {}

  private static final BigInteger EIGHT = BigInteger.valueOf(8);

  private BufferNeeds() {}

  /** Returns the bytes that {@code elements} packed elements take. */
  public static BigInteger bytesFor(ElementType type, BigInteger elements) {
    long width = type.bitWidth();
    if (width >= Byte.SIZE) {
      return elements.multiply(BigInteger.valueOf(width / Byte.SIZE));
    }
    // Sub-byte elements fill whole groups: one byte, or for 6-bit ones four elements in three.
    long perGroup = width == 6 ? 4 : Byte.SIZE / width;
    BigInteger groups =
        elements.add(BigInteger.valueOf(perGroup - 1)).divide(BigInteger.valueOf(perGroup));
    return groups.multiply(BigInteger.valueOf(perGroup * width / Byte.SIZE));
  }

  /** Returns whether buffer 0 holds every element, at positions that follow from the fields. */
  static boolean isDense(Layout layout) {
    return layout.toByte() <= LayoutTags.MORTON || layout instanceof Layout.Hilbert;
  }

  /** Returns the bytes that lie before the first element. */
  static BigInteger bytesBefore(DescriptorParts parts) {
    return isDense(parts.layout()) && !parts.shape().isDynamic()
        ? bytesFor(parts.elementType(), Extent.of(parts.layout(), parts.shape()).before())
        : ZERO;
  }

  /** Returns the least byte offset that keeps every element within buffer 0. */
  public static long leadingBytes(DescriptorParts parts) {
    return toSize("byte_offset", bytesBefore(parts));
  }

  /** Returns the least size of each buffer, or the one in {@code given}. */
  public static long[] sizes(DescriptorParts parts, Map<Integer, Long> given) {
    List<Need> own = ofLayout(parts, given::get);
    Map<Integer, Need> parameters = ofParameters(parts);
    int count = own.size();
    while (given.containsKey(count) || parameters.containsKey(count)) {
      count++;
    }
    long[] sizes = new long[count];
    for (int i = 0; i < count; i++) {
      Long size = given.get(i);
      Need need = i < own.size() ? own.get(i) : parameters.get(i);
      sizes[i] = size != null ? size : leastSize(requireNonNull(need), i);
    }
    return sizes;
  }

  private static long leastSize(Need need, int index) {
    if (need.bytes() == null || need.fit() == Fit.ENTRIES) {
      throw new IllegalStateException(
          "the size of buffer " + index + " (" + need.name() + ") is open; set its bufferSize");
    }
    return toSize(need.name(), need.bytes());
  }

  private static long toSize(String name, BigInteger bytes) {
    if (bytes.bitLength() > Long.SIZE) {
      throw new FormatException(
          new Finding(Rule.BUFFER_TOO_SMALL, 0, name + " would need 2^64 bytes or more"));
    }
    return bytes.longValue();
  }

  /** Returns the layout's buffers, given the declared size of each, or null for one unknown. */
  static List<Need> ofLayout(DescriptorParts parts, IntFunction<@Nullable Long> declared) {
    Layout layout = parts.layout();
    Shape shape = parts.shape();
    if (isDense(layout)) {
      return List.of(atLeast("data", shape.isDynamic() ? null : denseBytes(parts)));
    } else if (layout instanceof Layout.Sparse sparse) {
      return ofSparse(parts, sparse, declared);
    } else if (layout instanceof Layout.BlockPaged paged) {
      BigInteger entry = BigInteger.valueOf(paged.wideIndexes() ? 8 : 4);
      long[] pool = {paged.pageCount(), paged.pageSize(), shape.size(1), shape.size(2)};
      boolean open = shape.size(1) == Shape.DYNAMIC || shape.size(2) == Shape.DYNAMIC;
      return List.of(
          new Need(
              "page_pool",
              Fit.EXACTLY,
              open ? null : bytesFor(parts.elementType(), Unsigned.product(pool))),
          paged.sequenceCount() == 0
              ? new Need("block_table", Fit.EXACTLY, ZERO)
              : new Need("block_table", Fit.ENTRIES, entry),
          atLeast("seq_ptr", Unsigned.times(entry, paged.sequenceCount() + 1)));
    }
    return layout instanceof Layout.Composite ? List.of() : List.of(atLeast("data", null));
  }

  private static BigInteger denseBytes(DescriptorParts parts) {
    Extent extent = Extent.of(parts.layout(), parts.shape());
    BigInteger elements = extent.from();
    if (parts.quantization() instanceof Quantization.Blocked scheme
        && Long.remainderUnsigned(parts.shape().size(scheme.axis()), scheme.blockSize()) != 0) {
      BigInteger wholeBlocks = Unsigned.times(blocks(parts.shape(), scheme), scheme.blockSize());
      elements = elements.max(wholeBlocks.subtract(extent.before()));
    }
    return Unsigned.big(parts.byteOffset()).add(bytesFor(parts.elementType(), elements));
  }

  private static List<Need> ofSparse(
      DescriptorParts parts, Layout.Sparse layout, IntFunction<@Nullable Long> declared) {
    Shape shape = parts.shape();
    BigInteger nnz = Unsigned.big(layout.nnz());
    Need values = atLeast("values", bytesFor(parts.elementType(), nnz));
    BigInteger indexes = nnz.multiply(EIGHT);
    if (layout instanceof Layout.Coo) {
      return List.of(values, atLeast("indices", Unsigned.times(indexes, shape.rank())));
    } else if (layout instanceof Layout.Csr) {
      return List.of(values, atLeast("col_indices", indexes), pointers("row_ptr", shape.size(0)));
    } else if (layout instanceof Layout.Csc) {
      return List.of(values, atLeast("row_indices", indexes), pointers("col_ptr", shape.size(1)));
    }
    // CSF. With nothing stored, the specification fixes every length.
    Fit fit = layout.nnz() == 0 ? Fit.EXACTLY : Fit.AT_LEAST;
    List<Need> needs = new ArrayList<>(List.of(new Need("values", fit, values.bytes())));
    BigInteger parentBytes = EIGHT;
    for (int level = 0; level < shape.rank(); level++) {
      needs.add(new Need("pos_" + level, fit, parentBytes == null ? null : parentBytes.add(EIGHT)));
      if (layout.nnz() == 0 || level == shape.rank() - 1) {
        needs.add(new Need("crd_" + level, fit, indexes));
        parentBytes = indexes;
      } else {
        Long size = declared.apply(needs.size());
        needs.add(new Need("crd_" + level, Fit.ENTRIES, EIGHT));
        parentBytes = size == null ? null : Unsigned.big(size & -Long.BYTES);
      }
    }
    return needs;
  }

  private static Need pointers(String name, long count) {
    return count == Shape.DYNAMIC
        ? new Need(name, Fit.ENTRIES, EIGHT)
        : atLeast(name, Unsigned.big(count).add(ONE).multiply(EIGHT));
  }

  /** Returns the scheme's buffers by the index that it gives them. */
  static Map<Integer, Need> ofParameters(DescriptorParts parts) {
    if (!(parts.quantization() instanceof Quantization.AlongAxis scheme)) {
      return Map.of();
    }
    BigInteger count = parameterCount(parts);
    Need scales = parameters("scales", scheme.scaleType(), count);
    if (scheme.zeroPointBuffer().isEmpty()) {
      return Map.of(scheme.scaleBuffer(), scales);
    }
    Need zeroPoints = parameters("zero points", ElementType.INT32, count);
    int zeroPointBuffer = scheme.zeroPointBuffer().getAsInt();
    if (zeroPointBuffer != scheme.scaleBuffer()) {
      return Map.of(scheme.scaleBuffer(), scales, zeroPointBuffer, zeroPoints);
    }
    BigInteger both = requireNonNull(scales.bytes()).add(zeroPoints.bytes());
    return Map.of(
        zeroPointBuffer,
        new Need("scales and zero points", count == null ? Fit.ENTRIES : Fit.AT_LEAST, both));
  }

  private static Need parameters(String name, ElementType type, @Nullable BigInteger count) {
    return count == null
        ? new Need(name, Fit.ENTRIES, bytesFor(type, ONE))
        : new Need(name, Fit.EXACTLY, bytesFor(type, count));
  }

  /** Returns how many scales a scheme along an axis has, or null under a dynamic shape. */
  public static @Nullable BigInteger parameterCount(DescriptorParts parts) {
    Quantization.AlongAxis scheme = (Quantization.AlongAxis) requireNonNull(parts.quantization());
    if (!(scheme instanceof Quantization.Blocked blocked)) {
      return Unsigned.big(parts.shape().size(scheme.axis()));
    } else if (parts.layout() instanceof Layout.BlockPaged paged) {
      return Unsigned.times(Unsigned.big(paged.pageCount()), paged.pageSize());
    }
    return parts.shape().isDynamic() ? null : blocks(parts.shape(), blocked);
  }

  private static BigInteger blocks(Shape shape, Quantization.Blocked scheme) {
    long[] grid = shape.toArray();
    grid[scheme.axis()] = Unsigned.divideUp(grid[scheme.axis()], scheme.blockSize());
    return Unsigned.product(grid);
  }

  private static Need atLeast(String name, @Nullable BigInteger bytes) {
    return new Need(name, Fit.AT_LEAST, bytes);
  }
}
