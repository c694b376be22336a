package io.hurray4j.validator;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.Arrays;

/**
 * Validates the contents of sparse indexes and page tables. Only the search for repeats in an
 * unsorted index needs more than constant memory.
 */
final class IndexRules {
  private final ByteSource source;
  private final TensorDescriptor tensor;
  private final long[] offsets;
  private final Limits limits;
  private final FindingSink sink;

  IndexRules(
      ByteSource source, TensorDescriptor tensor, long[] offsets, Limits limits, FindingSink sink) {
    this.source = source;
    this.tensor = tensor;
    this.offsets = offsets;
    this.limits = limits;
    this.sink = sink;
  }

  void check() throws IOException {
    Layout layout = tensor.layout();
    if (layout instanceof Layout.Coo coo) {
      checkCoordinates(coo);
    } else if (layout instanceof Layout.Csf csf) {
      checkTree(csf);
    } else if (layout instanceof Layout.Sparse matrix) {
      int major = layout instanceof Layout.Csr ? 0 : 1;
      long lines = tensor.shape().size(major);
      Entries pointers = entries(2, lines == Shape.DYNAMIC ? size(2) / 8 : lines + 1, 8);
      checkLevel(pointers, entries(1, matrix.nnz(), 8), tensor.shape().size(1 - major));
    } else if (layout instanceof Layout.BlockPaged paged) {
      checkPages(paged);
    }
  }

  private long size(int buffer) {
    return tensor.buffers().get(buffer).byteSize();
  }

  private Entries entries(int buffer, long count, int width) {
    return new Entries(source, offsets[buffer], count, width);
  }

  private void checkTree(Layout.Csf csf) throws IOException {
    int rank = tensor.shape().rank();
    long parents = 1;
    for (int level = 0; level < rank; level++) {
      long nodes = level == rank - 1 ? csf.nnz() : size(2 * level + 2) / 8;
      long bound = tensor.shape().size(csf.modeOrder().get(level).intValue());
      checkLevel(entries(2 * level + 1, parents + 1, 8), entries(2 * level + 2, nodes, 8), bound);
      parents = nodes;
    }
  }

  private void checkPages(Layout.BlockPaged paged) throws IOException {
    int width = paged.wideIndexes() ? 8 : 4;
    Entries table = entries(1, size(1) / width, width);
    checkPointers(entries(2, paged.sequenceCount() + 1, width), table.count());
    FirstOfEach once = new FirstOfEach(sink);
    while (table.hasNext()) {
      checkBound("a page id", table.next(), paged.pageCount(), table.offset(), once);
    }
  }

  /** Checks pointers that cut {@code coordinates} into runs, each strictly ascending. */
  private void checkLevel(Entries pointers, Entries coordinates, long bound) throws IOException {
    boolean runsKnown = checkPointers(pointers.fromStart(), coordinates.count());
    FirstOfEach once = new FirstOfEach(sink);
    long runEnd = 0;
    long previous = 0;
    for (long i = 0; coordinates.hasNext(); i++) {
      boolean startsRun = !runsKnown || i == runEnd;
      while (runsKnown && i == runEnd) {
        runEnd = pointers.next();
      }
      long coordinate = coordinates.next();
      checkBound("a coordinate", coordinate, bound, coordinates.offset(), once);
      if (!startsRun) {
        checkOrder(Long.compareUnsigned(previous, coordinate), i, coordinates.offset(), once);
      }
      previous = coordinate;
    }
  }

  /** Returns whether the pointers rise from 0 to {@code total}. */
  private boolean checkPointers(Entries pointers, long total) throws IOException {
    if (!pointers.hasNext()) {
      sink.report(
          Rule.POINTERS_INVALID,
          pointers.offset() + 8,
          "there are no pointers; the first must be 0");
      return false;
    }
    long previous = 0;
    for (long i = 0; pointers.hasNext(); i++) {
      long pointer = pointers.next();
      long least = pointers.hasNext() ? previous : total;
      long most = i == 0 ? 0 : total;
      if (Unsigned.less(pointer, least) || Unsigned.less(most, pointer)) {
        String rule =
            "pointers must rise from 0 to "
                + total
                + (i == 0 ? "" : ", and the one before is " + previous);
        sink.report(
            Rule.POINTERS_INVALID,
            pointers.offset(),
            "pointer " + i + " is " + Unsigned.text(pointer) + "; " + rule);
        return false;
      }
      previous = pointer;
    }
    return true;
  }

  private void checkCoordinates(Layout.Coo coo) throws IOException {
    Shape shape = tensor.shape();
    Entries all = entries(1, coo.nnz() * shape.rank(), 8);
    FirstOfEach once = new FirstOfEach(sink);
    long[] previous = new long[shape.rank()];
    boolean ascending = true;
    for (long i = 0; i < coo.nnz(); i++) {
      int order = i == 0 ? -1 : 0;
      for (int k = 0; k < previous.length; k++) {
        long coordinate = all.next();
        checkBound("a coordinate", coordinate, shape.size(k), all.offset(), once);
        order = order != 0 ? order : Long.compareUnsigned(previous[k], coordinate);
        previous[k] = coordinate;
      }
      ascending &= order <= 0;
      if (order == 0 || coo.isSorted()) {
        checkOrder(order, i, offsets[1] + i * shape.rank() * 8, once);
      }
    }
    if (!ascending && !coo.isSorted() && once.isNew(Rule.INDEX_DUPLICATE)) {
      findRepeat(all, coo.nnz(), shape.rank());
    }
  }

  /** Sorts one word for each entry, a keyed hash above its number, and compares equal hashes. */
  private void findRepeat(Entries all, long count, int rank) throws IOException {
    if (count > limits.maxUnsortedEntries()) {
      sink.report(
          Rule.LIMIT_EXCEEDED,
          offsets[1],
          "there are "
              + count
              + " unsorted entries; the most searched for repeats is "
              + limits.maxUnsortedEntries());
      return;
    }
    HeapBudget heap = new HeapBudget(limits);
    if (!heap.take(count * Long.BYTES)) {
      sink.report(
          Rule.LIMIT_EXCEEDED,
          offsets[1],
          heap.refusal("searching " + count + " unsorted entries for repeats"));
      return;
    }
    long numberMask = -1L >>> Long.numberOfLeadingZeros(count);
    long secret = new SecureRandom().nextLong();
    long[] words = new long[(int) count];
    Entries again = all.fromStart();
    for (int i = 0; i < words.length; i++) {
      long hash = secret;
      for (int k = 0; k < rank; k++) {
        hash = Unsigned.mix(hash ^ again.next());
      }
      words[i] = (hash & ~numberMask) | i;
    }
    Arrays.sort(words);
    reportEarliestRepeat(words, numberMask, rank);
  }

  // The order of the hashes differs from run to run, and what is reported must not.
  private void reportEarliestRepeat(long[] words, long numberMask, int rank) throws IOException {
    long original = -1;
    long repeat = words.length;
    for (int i = 0; i < words.length; i++) {
      for (int j = i + 1;
          j < words.length
              && ((words[i] ^ words[j]) & ~numberMask) == 0
              && (words[j] & numberMask) < repeat;
          j++) {
        if (Arrays.equals(tuple(words[i] & numberMask, rank), tuple(words[j] & numberMask, rank))) {
          original = words[i] & numberMask;
          repeat = words[j] & numberMask;
        }
      }
    }
    if (original >= 0) {
      sink.report(
          Rule.INDEX_DUPLICATE,
          offsets[1] + repeat * rank * 8,
          "entry " + repeat + " repeats entry " + original + "; each must be unique");
    }
  }

  private byte[] tuple(long entry, int rank) throws IOException {
    return Sources.read(source, offsets[1] + entry * rank * 8, rank * 8L);
  }

  // A dynamic dimension is the largest number, so it bounds nothing.
  private static void checkBound(
      String what, long value, long bound, long offset, FirstOfEach sink) {
    if (!Unsigned.less(value, bound) && sink.isNew(Rule.INDEX_OUT_OF_BOUNDS)) {
      sink.report(
          Rule.INDEX_OUT_OF_BOUNDS,
          offset,
          what + " is " + Unsigned.text(value) + "; it must be below " + Unsigned.text(bound));
    }
  }

  private static void checkOrder(int order, long entry, long offset, FirstOfEach sink) {
    Rule rule = order == 0 ? Rule.INDEX_DUPLICATE : Rule.INDEX_OUT_OF_ORDER;
    if (order >= 0 && sink.isNew(rule)) {
      String found = order == 0 ? " repeats the one before it" : " is below the one before it";
      sink.report(rule, offset, "entry " + entry + found + "; each must be greater");
    }
  }
}
