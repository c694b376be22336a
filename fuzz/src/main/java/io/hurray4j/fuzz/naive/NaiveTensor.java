package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Numbers.below;
import static io.hurray4j.fuzz.naive.Refused.require;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Shape;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;

/** A descriptor and the bytes of its buffers, with the rules for what those hold. */
public record NaiveTensor(NaiveDescriptor descriptor, List<OpaqueBytes> buffers) {
  /** Reads a valid stream. */
  public static List<NaiveTensor> readStream(byte[] bytes, Context context) {
    List<NaiveTensor> tensors = new ArrayList<>();
    In in = new In(bytes);
    while (in.remaining() > 0) {
      NaiveDescriptor descriptor = NaiveDescriptor.read(bytes, in.position(), context);
      in.take(descriptor.length());
      tensors.add(read(descriptor, in));
    }
    checkAll(tensors, context);
    return tensors;
  }

  /** Returns whether a writer may write these tensors, which a reader has accepted. */
  public static boolean isWritable(Collection<NaiveTensor> inWriteOrder) {
    return NaiveComposites.isWritable(
        inWriteOrder.stream().map(NaiveTensor::descriptor).iterator());
  }

  static NaiveTensor read(NaiveDescriptor descriptor, In data) {
    return new NaiveTensor(
        descriptor,
        descriptor.handles().stream().map(h -> OpaqueBytes.copyOf(data.take(h.size()))).toList());
  }

  static void checkAll(Collection<NaiveTensor> inWriteOrder, Context context) {
    NaiveComposites.check(inWriteOrder.stream().map(NaiveTensor::descriptor).iterator(), context);
    if (context.deep()) {
      for (NaiveTensor tensor : inWriteOrder) {
        tensor.checkElements();
        tensor.checkIndexes(context);
        if (tensor.descriptor.scheme() instanceof Quantization.AlongAxis scheme) {
          tensor.checkParameters(scheme);
        }
      }
    }
  }

  private In buffer(int index) {
    return new In(buffers.get(index).toArray());
  }

  private long[] whole(int index, int width) {
    return buffer(index).array(descriptor.bufferSize(index) / width, width);
  }

  private void checkElements() {
    boolean isGapless = !descriptor.isDynamic() && !descriptor.hasPartialBlock();
    BigInteger count =
        switch (descriptor.layout()) {
          case Layout.Sparse sparse -> Numbers.big(sparse.nnz());
          case Layout.Contiguous ignored when isGapless ->
              Numbers.product(descriptor.shape().toArray());
          case Layout.Hilbert ignored when isGapless ->
              Numbers.product(descriptor.shape().toArray());
          default -> BigInteger.ZERO;
        };
    if (count.signum() == 0 || descriptor.type() instanceof ElementType.Private) {
      return;
    }
    In in = buffer(0);
    in.take(descriptor.byteOffset());
    byte[] data = in.take(NaiveTypes.bytes(descriptor.type(), count).longValueExact());
    long usedBits = count.longValueExact() * NaiveTypes.bits(descriptor.type());
    require(BitSet.valueOf(data).length() <= usedBits, "the bits after the last element are 0");
    if (descriptor.type().equals(ElementType.Named.FLOAT8_E8M0)) {
      LongStream.of(new In(data).array(data.length, 1)).forEach(NaiveTensor::checkExponent);
    }
  }

  private void checkIndexes(Context context) {
    Shape shape = descriptor.shape();
    switch (descriptor.layout()) {
      case Layout.Coo coo -> checkCoordinates(coo, context);
      case Layout.Csf csf -> {
        long parents = 1;
        for (int level = 0; level < shape.rank(); level++) {
          int at = 2 * level + 2;
          long[] nodes = level == shape.rank() - 1 ? buffer(at).array(csf.nnz(), 8) : whole(at, 8);
          long bound = shape.size(csf.modeOrder().get(level).intValue());
          checkRuns(buffer(at - 1).array(parents + 1, 8), nodes, bound, true);
          parents = nodes.length;
        }
      }
      case Layout.Sparse matrix -> {
        int major = matrix instanceof Layout.Csr ? 0 : 1;
        long lines = shape.size(major);
        long[] pointers = lines == Numbers.DYNAMIC ? whole(2, 8) : buffer(2).array(lines + 1, 8);
        checkRuns(pointers, buffer(1).array(matrix.nnz(), 8), shape.size(1 - major), true);
      }
      case Layout.BlockPaged paged -> {
        int width = paged.wideIndexes() ? 8 : 4;
        long[] pointers = buffer(2).array(paged.sequenceCount() + 1, width);
        checkRuns(pointers, whole(1, width), paged.pageCount(), false);
      }
      default -> {}
    }
  }

  private static void checkRuns(long[] pointers, long[] entries, long bound, boolean runsAscend) {
    require(pointers.length > 0 && pointers[0] == 0, "pointers start at 0");
    require(pointers[pointers.length - 1] == entries.length, "pointers end at the count");
    for (int run = 1; run < pointers.length; run++) {
      require(!below(pointers[run], pointers[run - 1]), "pointers never fall");
    }
    for (int run = 1; run < pointers.length; run++) {
      for (int i = (int) pointers[run - 1]; i < pointers[run]; i++) {
        require(below(entries[i], bound), "an index is in bounds");
        require(
            !runsAscend || i == pointers[run - 1] || below(entries[i - 1], entries[i]),
            "a run ascends");
      }
    }
  }

  private void checkCoordinates(Layout.Coo coo, Context context) {
    In in = buffer(1);
    Set<long[]> seen = new TreeSet<>(Arrays::compareUnsigned);
    long[] previous = {};
    boolean ascends = true;
    for (long i = 0; i < coo.nnz(); i++) {
      long[] index = in.array(descriptor.shape().rank(), 8);
      for (int k = 0; k < index.length; k++) {
        require(below(index[k], descriptor.shape().size(k)), "a coordinate is in bounds");
      }
      require(seen.add(index), "coordinates are unique");
      ascends &= Arrays.compareUnsigned(previous, index) < 0;
      previous = index;
    }
    require(ascends || !coo.isSorted(), "sorted coordinates ascend");
    require(ascends || coo.nnz() <= context.limits().maxUnsortedEntries(), "the search is limited");
  }

  private void checkParameters(Quantization.AlongAxis scheme) {
    int width = (int) NaiveTypes.bits(scheme.scaleType()) / 8;
    int zeroPoints = scheme.zeroPointBuffer().orElse(-1);
    boolean shared = zeroPoints == scheme.scaleBuffer();
    In scales = buffer(scheme.scaleBuffer());
    BigInteger known = NaiveSizes.scaleCount(descriptor, scheme);
    long count =
        known != null ? known.longValue() : scales.remaining() / (shared ? width + 4 : width);
    for (long bits : scales.array(count, width)) {
      if (scheme instanceof Quantization.Mxfp) {
        checkExponent(bits);
      } else {
        float scale =
            scheme.scaleType().equals(ElementType.FLOAT16)
                ? Float.float16ToFloat((short) bits)
                : Float.intBitsToFloat((int) bits << (32 - 8 * width));
        require(Float.isFinite(scale), "a scale is finite");
        require(scheme instanceof Quantization.Nf4 ? scale >= 0 : scale != 0, "a scale is usable");
      }
    }
    if (scheme instanceof Quantization.PerChannel && zeroPoints >= 0) {
      for (long zeroPoint : (shared ? scales : buffer(zeroPoints)).array(count, 4)) {
        require(
            NaiveTypes.holds(descriptor.type(), (int) zeroPoint), "the type holds a zero point");
      }
    }
  }

  private static void checkExponent(long bits) {
    require(bits != 0 && bits != 0xFF, "an exponent is not reserved");
  }
}
