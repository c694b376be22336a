package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Numbers.DYNAMIC;
import static io.hurray4j.fuzz.naive.Numbers.big;
import static io.hurray4j.fuzz.naive.Numbers.product;
import static io.hurray4j.fuzz.naive.Refused.require;
import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Shape;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How many buffers a tensor has, and how large each must be. */
public final class NaiveSizes {
  /**
   * A buffer has {@code least} bytes or, unless that is exact, any more that {@code unit} divides.
   */
  public record Need(BigInteger least, boolean isExact, long unit) {}

  private NaiveSizes() {}

  static void check(NaiveDescriptor tensor) {
    Layout layout = tensor.layout();
    Map<Integer, Need> needs = needs(tensor);
    boolean isOpen =
        layout instanceof Layout.Private || tensor.scheme() instanceof Quantization.Private;
    require(isOpen || tensor.handles().size() == needs.size(), "there are no spare buffers");
    needs.forEach(
        (index, need) -> {
          long size = tensor.bufferSize(index);
          int excess = big(size).compareTo(need.least);
          require(need.isExact ? excess == 0 : excess >= 0, "a buffer has the size it needs");
          require(Long.remainderUnsigned(size, need.unit) == 0, "a buffer holds whole entries");
        });
    if (NaiveAddresses.isDense(layout) || layout instanceof Layout.Private) {
      require(!Numbers.below(tensor.bufferSize(0), tensor.byteOffset()), "the offset is within");
      require(Numbers.atMost(leastOffset(tensor), tensor.byteOffset()), "nothing lies before");
    } else {
      require(tensor.byteOffset() == 0, "the layout has no offset");
    }
  }

  /** Returns the bytes that lie before the element at index zero. */
  public static BigInteger leastOffset(NaiveDescriptor tensor) {
    return NaiveTypes.bytes(tensor.type(), elementsBefore(tensor));
  }

  /** Returns what each buffer must hold, by its index. */
  public static Map<Integer, Need> needs(NaiveDescriptor tensor) {
    Map<Integer, Need> needs = new HashMap<>();
    ofLayout(tensor).forEach(need -> needs.put(needs.size(), need));
    if (tensor.scheme() instanceof Quantization.AlongAxis scheme) {
      BigInteger count = scaleCount(tensor, scheme);
      long scale = NaiveTypes.bits(scheme.scaleType()) / 8;
      int zeroPoints = scheme.zeroPointBuffer().orElse(-1);
      boolean shared = zeroPoints == scheme.scaleBuffer();
      add(needs, scheme.scaleBuffer(), parameters(count, shared ? scale + 4 : scale, !shared));
      if (zeroPoints >= 0 && !shared) {
        add(needs, zeroPoints, parameters(count, 4, true));
      }
    }
    return needs;
  }

  /** Returns the number of scales, or null if a dynamic shape leaves it open. */
  static @Nullable BigInteger scaleCount(NaiveDescriptor tensor, Quantization.AlongAxis scheme) {
    long[] shape = tensor.shape().toArray();
    if (!(scheme instanceof Quantization.Blocked blocks)) {
      return big(shape[scheme.axis()]);
    } else if (tensor.layout() instanceof Layout.BlockPaged paged) {
      return product(paged.pageCount(), paged.pageSize());
    }
    shape[scheme.axis()] = Numbers.ceil(big(shape[scheme.axis()]), blocks.blockSize()).longValue();
    return tensor.isDynamic() ? null : product(shape);
  }

  private static void add(Map<Integer, Need> needs, int index, Need need) {
    require(needs.put(index, need) == null, "parameters are not in the layout's buffers");
  }

  private static Need parameters(@Nullable BigInteger count, long width, boolean isExact) {
    return count == null ? entries(width) : new Need(count.multiply(big(width)), isExact, 1);
  }

  private static List<Need> ofLayout(NaiveDescriptor tensor) {
    Shape shape = tensor.shape();
    return switch (tensor.layout()) {
      case Layout.Composite ignored -> List.of();
      case Layout.Private ignored -> List.of(entries(1));
      case Layout.Coo coo ->
          List.of(values(tensor, coo), atLeast(product(coo.nnz(), shape.rank(), 8)));
      case Layout.Csf csf -> ofTree(tensor, csf);
      case Layout.Sparse matrix -> {
        long lines = shape.size(matrix instanceof Layout.Csr ? 0 : 1);
        yield List.of(
            values(tensor, matrix),
            atLeast(product(matrix.nnz(), 8)),
            lines == DYNAMIC ? entries(8) : atLeast(product(lines + 1, 8)));
      }
      case Layout.BlockPaged paged -> {
        long width = paged.wideIndexes() ? 8 : 4;
        long[] pool = {paged.pageSize(), shape.size(1), shape.size(2)};
        BigInteger elements = product(pool).multiply(big(paged.pageCount()));
        yield List.of(
            Numbers.has(pool, DYNAMIC)
                ? entries(1)
                : new Need(NaiveTypes.bytes(tensor.type(), elements), true, 1),
            new Need(ZERO, paged.sequenceCount() == 0, width),
            atLeast(product(paged.sequenceCount() + 1, width)));
      }
      default ->
          List.of(
              atLeast(
                  NaiveTypes.bytes(tensor.type(), elementsFromZero(tensor))
                      .add(big(tensor.byteOffset()))));
    };
  }

  private static List<Need> ofTree(NaiveDescriptor tensor, Layout.Csf csf) {
    boolean isEmpty = csf.nnz() == 0;
    List<Need> needs = new ArrayList<>(List.of(new Need(values(tensor, csf).least, isEmpty, 1)));
    BigInteger parents = ONE;
    for (int level = 0; level < tensor.shape().rank(); level++) {
      needs.add(new Need(parents.add(ONE).multiply(big(8)), isEmpty, 1));
      boolean isKnown = isEmpty || level == tensor.shape().rank() - 1;
      needs.add(isKnown ? new Need(product(csf.nnz(), 8), isEmpty, 1) : entries(8));
      parents = isEmpty ? ZERO : big(tensor.bufferSize(2 * level + 2) >>> 3);
    }
    return needs;
  }

  private static boolean hasAddresses(NaiveDescriptor tensor) {
    return NaiveAddresses.isDense(tensor.layout())
        && !tensor.isDynamic()
        && !Numbers.has(tensor.shape().toArray(), 0);
  }

  private static BigInteger elementsBefore(NaiveDescriptor tensor) {
    return hasAddresses(tensor)
        ? NaiveAddresses.reach(tensor.layout(), tensor.shape().toArray(), -1)
        : ZERO;
  }

  private static BigInteger elementsFromZero(NaiveDescriptor tensor) {
    if (!hasAddresses(tensor)) {
      return ZERO;
    }
    long[] shape = tensor.shape().toArray();
    BigInteger padded = NaiveAddresses.padded(tensor.layout(), shape);
    if (tensor.scheme() instanceof Quantization.Blocked blocks && tensor.hasPartialBlock()) {
      padded =
          padded.max(
              Objects.requireNonNull(scaleCount(tensor, blocks)).multiply(big(blocks.blockSize())));
    }
    return NaiveAddresses.reach(tensor.layout(), shape, 1)
        .add(ONE)
        .max(padded.subtract(elementsBefore(tensor)));
  }

  private static Need values(NaiveDescriptor tensor, Layout.Sparse layout) {
    return atLeast(NaiveTypes.bytes(tensor.type(), big(layout.nnz())));
  }

  private static Need atLeast(BigInteger bytes) {
    return new Need(bytes, false, 1);
  }

  private static Need entries(long width) {
    return new Need(ZERO, false, width);
  }
}
