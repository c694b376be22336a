package io.hurray4j.fuzz.recipe;

import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Quantization;
import io.hurray4j.fuzz.naive.NaiveDescriptor;
import io.hurray4j.fuzz.naive.NaiveTypes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** Writes what a tensor's buffers hold: indexes and parameters that mostly pass the deep check. */
final class ContentRecipe {
  private static final int MOST_BYTES = 2048;

  private final Recipe recipe;
  private final NaiveDescriptor tensor;
  private final List<Draft> buffers = new ArrayList<>();

  private ContentRecipe(Recipe recipe, NaiveDescriptor tensor) {
    this.recipe = recipe;
    this.tensor = tensor;
    tensor.handles().forEach(handle -> buffers.add(new Draft()));
  }

  /** Returns the buffers of a tensor. One that is too large to write is cut short. */
  static List<Draft> write(Recipe recipe, NaiveDescriptor tensor) {
    ContentRecipe contents = new ContentRecipe(recipe, tensor);
    if (tensor.handles().stream()
        .allMatch(handle -> handle.size() >= 0 && handle.size() <= MOST_BYTES)) {
      contents.writeIndexes();
      if (tensor.scheme() instanceof Quantization.AlongAxis scheme) {
        contents.writeParameters(scheme);
      }
    }
    for (int i = 0; i < contents.buffers.size(); i++) {
      byte[] rest = new byte[contents.room(i, 1)];
      Arrays.fill(rest, (byte) recipe.pick(1, 0, 1, 0x10, 0xFF));
      contents.buffers.get(i).bytes(rest);
    }
    return contents.buffers;
  }

  /** Returns how many more entries fit a buffer. */
  private int room(int buffer, int width) {
    long size = buffer < buffers.size() ? tensor.handles().get(buffer).size() : 0;
    return size <= 0 ? 0 : (int) (Math.min(size, MOST_BYTES) - buffers.get(buffer).size()) / width;
  }

  private void fill(int buffer, int width, int most, IntToLongFunction entry) {
    for (int i = 0; i < most && room(buffer, width) > 0; i++) {
      buffers.get(buffer).field(width, entry.applyAsLong(i));
    }
  }

  private void writeIndexes() {
    switch (tensor.layout()) {
      case Layout.Coo ignored -> writeCoordinates();
      case Layout.Csf ignored ->
          IntStream.range(0, tensor.shape().rank())
              .forEach(level -> writeRuns(2 * level + 1, 2 * level + 2, 8));
      case Layout.Sparse ignored -> writeRuns(2, 1, 8);
      case Layout.BlockPaged paged -> writeRuns(2, 1, paged.wideIndexes() ? 8 : 4);
      default -> {}
    }
  }

  private void writeRuns(int pointers, int entries, int width) {
    int total = room(entries, width);
    int runs = room(pointers, width) - 1;
    fill(pointers, width, runs + 1, run -> runs == 0 ? 0 : (long) total * run / runs);
    for (int run = 0; run < runs; run++) {
      int first = recipe.oneIn(4) ? recipe.below(5) : 0;
      int step = recipe.oneIn(16) ? -recipe.below(2) : 1;
      fill(
          entries,
          width,
          total * (run + 1) / runs - total * run / runs,
          i -> first + (long) step * i);
    }
  }

  // The entries are numbered in row-major order, which a step other than 1 shuffles or repeats.
  private void writeCoordinates() {
    long[] shape = tensor.shape().toArray();
    long step = recipe.pick(1, 1, 7, 2, 3);
    for (long entry = 0; room(1, 8 * shape.length) > 0; entry++) {
      long[] index = new long[shape.length];
      long rest = entry * step;
      for (int k = shape.length - 1; k >= 0 && shape[k] != 0; k--) {
        index[k] = Long.remainderUnsigned(rest, shape[k]);
        rest = Long.divideUnsigned(rest, shape[k]);
      }
      buffers.get(1).fields(8, index);
    }
  }

  private void writeParameters(Quantization.AlongAxis scheme) {
    int width = (int) NaiveTypes.bits(scheme.scaleType()) / 8;
    int zeroPoints = scheme.zeroPointBuffer().orElse(buffers.size());
    int count = room(scheme.scaleBuffer(), zeroPoints == scheme.scaleBuffer() ? width + 4 : width);
    long lastScale = SectionRecipe.scale(recipe, width);
    long lastZeroPoint = SectionRecipe.zeroPoint(recipe);
    fill(scheme.scaleBuffer(), width, count, i -> i == count - 1 ? lastScale : 0x3F3F_3F3F);
    fill(zeroPoints, 4, count, i -> i == count - 1 ? lastZeroPoint : 0);
  }
}
