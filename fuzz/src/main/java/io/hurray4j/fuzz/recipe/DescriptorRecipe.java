package io.hurray4j.fuzz.recipe;

import static io.hurray4j.fuzz.recipe.LayoutRecipe.COO;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.CSC;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.CSF;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.CSR;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.HEAD;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.HILBERT;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.MORTON;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.PAGED;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.PRIVATE;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.ROW_MAJOR;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.STRIDED;
import static io.hurray4j.fuzz.recipe.LayoutRecipe.TILED;

import io.hurray4j.fuzz.naive.Context;
import io.hurray4j.fuzz.naive.NaiveDescriptor;
import io.hurray4j.fuzz.naive.NaiveSizes;
import io.hurray4j.fuzz.naive.NaiveTypes;
import io.hurray4j.fuzz.naive.Refused;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Writes a descriptor, with the buffer sizes that the naive reader says it needs. */
public final class DescriptorRecipe {
  private static final List<Integer> LAYOUTS =
      List.of(
          ROW_MAJOR, 2, STRIDED, TILED, TILED, MORTON, HILBERT, COO, COO, CSR, CSC, CSF, PAGED,
          PRIVATE);
  // Bytes 12 to 14 of a handle.
  private static final long[] PLACEMENTS = {
    0x01_00_00, 0x00_00_01, 0x02_01_01, 0x03_02_02, 0x00_01_05, 0x01_01_08, 0x00_01_03, 0xF0_01_FE
  };

  private final Recipe recipe;
  private final int layout;
  private final int type;
  private final long[] shape;
  private int scheme;
  private int axis;
  private long block;
  private Draft composition = new Draft();
  private Draft shard = new Draft();
  private Draft role = new Draft();
  private @Nullable NaiveDescriptor fields;

  DescriptorRecipe(Recipe recipe, int layout, int type, long[] shape) {
    this.recipe = recipe;
    this.layout = layout;
    this.type = type;
    this.shape = shape;
  }

  /** Returns the wire bytes of one descriptor. */
  public static byte[] write(Recipe recipe) {
    DescriptorRecipe descriptor =
        recipe.oneIn(16)
            ? new DescriptorRecipe(recipe, HEAD, 3, LayoutRecipe.shapeFor(recipe, HEAD))
                .composedOf(SequenceRecipe.composition(recipe), recipe.below(3))
            : any(recipe);
    return descriptor.draft().zeros(recipe.oneIn(16) ? 1 : 0).damaged(recipe);
  }

  /** Returns the wire bytes of a descriptor that is dense and has no scheme. */
  public static byte[] writeDense(Recipe recipe) {
    return of(recipe, (int) recipe.pick(ROW_MAJOR, 2, STRIDED, STRIDED), 0).draft().damaged(recipe);
  }

  /** Chooses any tensor that has buffers. */
  static DescriptorRecipe any(Recipe recipe) {
    int layout = recipe.pick(LAYOUTS);
    return of(recipe, layout, (int) recipe.pick(0, 0, 0, 0, 0, 1, 2, 2, 3, 3, 4, 5, PRIVATE));
  }

  private static DescriptorRecipe of(Recipe recipe, int layout, int scheme) {
    int type = scheme == 0 && recipe.oneIn(8) ? PRIVATE : recipe.pick(NaiveTypes.storedBy(scheme));
    long[] shape = LayoutRecipe.shapeFor(recipe, layout);
    DescriptorRecipe descriptor =
        new DescriptorRecipe(recipe, layout, type, shape).quantized(scheme);
    if (recipe.oneIn(layout == CSF || layout == PAGED ? 64 : 6)) {
      long margin = recipe.mostly(recipe.below(3));
      descriptor.shardOf(
          LongStream.of(shape).map(size -> size + margin).toArray(),
          LongStream.of(shape).map(size -> recipe.mostly(margin)).toArray());
    }
    return recipe.oneIn(16) ? descriptor.withRole(recipe.below(2)) : descriptor;
  }

  /** Adds a scheme, and stretches its axis to hold a block. */
  DescriptorRecipe quantized(int scheme) {
    this.scheme = scheme;
    axis = recipe.below(Math.max(1, shape.length));
    if (scheme >= 3 && scheme <= 5 && shape.length > 0) {
      long least = scheme == 3 ? LayoutRecipe.PAGE_SIZE : scheme == 4 ? 8 : 16;
      block = least << (recipe.oneIn(8) ? recipe.pick(1, 7, 8, 31) : 0);
      shape[axis] = recipe.mostly(block * recipe.pick(1, 2) + (recipe.oneIn(4) ? 1 : 0));
    }
    return this;
  }

  DescriptorRecipe composedOf(long composition, int members) {
    this.composition =
        new Draft().fields(1, composition >> 8, composition & 0xFF).zeros(2).field(4, members);
    return this;
  }

  DescriptorRecipe shardOf(long[] parent, long[] offset) {
    shard = new Draft().fields(8, parent).fields(8, offset);
    return this;
  }

  DescriptorRecipe withRole(int role) {
    this.role = new Draft().field(1, role).zeros(15);
    return this;
  }

  /** Returns what {@link #draft} wrote, or null if its fields break a rule. */
  @Nullable NaiveDescriptor fields() {
    return fields;
  }

  Draft draft() {
    LayoutRecipe layoutFields = new LayoutRecipe(recipe, layout, shape);
    boolean hasStatistics = recipe.oneIn(6);
    int flags =
        (scheme != 0 ? 1 : 0)
            | (shard.size() > 0 ? 2 : 0)
            | (type == PRIVATE ? 4 : 0)
            | (hasStatistics ? 8 : 0)
            | (role.size() > 0 ? 16 : 0);
    Draft out = new Draft().field(4, 0x5952_5248).fields(1, 1, recipe.oneIn(16) ? 1 : 0);
    out.fields(4, 0, flags).fields(1, type, layout).field(4, shape.length).fields(8, shape);
    int offsetAt = out.size();
    out.field(8, 0).add(layoutFields.fields()).add(composition);

    int tableAt = out.size();
    int parameters =
        scheme == 2 || scheme == 3 ? 1 + recipe.below(2) : scheme == 4 || scheme == 5 ? 1 : 0;
    writeTable(out, layoutBuffers() + parameters + (recipe.oneIn(32) ? 1 : 0));
    if (scheme != 0) {
      out.sized(4, SectionRecipe.scheme(recipe, scheme, axis, block, layoutBuffers(), parameters));
    }
    out.add(shard);
    out.add(hasStatistics ? SectionRecipe.statistics(recipe, layoutFields.nnz()) : new Draft());
    out.add(type == PRIVATE ? SectionRecipe.extensionType(recipe) : new Draft());
    out.add(role).zeros(recipe.oneIn(16) ? 3 : 0);
    out.set(6, 4, out.size());
    try {
      fitSizes(out, offsetAt, tableAt);
    } catch (Refused fault) {
      fields = null;
    }
    return out;
  }

  private int layoutBuffers() {
    return switch (layout) {
      case HEAD -> 0;
      case COO -> 2;
      case CSR, CSC, PAGED -> 3;
      case CSF -> 2 * shape.length + 1;
      default -> 1;
    };
  }

  // The sizes written here stay where the other fields leave them open.
  private void writeTable(Draft out, int count) {
    long placement = recipe.oneIn(4) ? recipe.pick(PLACEMENTS) : 0;
    long alignment = recipe.pick(64, 4096, 8192);
    out.field(1, count);
    for (int i = 0; i < count; i++) {
      out.field(8, layout == CSF ? recipe.pick(8, 8, 16) : recipe.pick(24, 8, 0));
      out.field(4, alignment).fields(1, placement, placement >> 8, placement >> 16, 0);
    }
  }

  // A size past 2^64 is written as what it wraps to, which is what a careless reader would expect.
  private void fitSizes(Draft out, int offsetAt, int tableAt) {
    long offset = NaiveSizes.leastOffset(read(out)).longValue();
    out.set(
        offsetAt,
        8,
        offset + (recipe.oneIn(8) && layoutBuffers() == 1 ? recipe.pick(16, 1, 4) : 0));
    NaiveDescriptor unsized = read(out);
    NaiveSizes.needs(unsized)
        .forEach(
            (index, need) -> {
              if (index < unsized.handles().size()
                  && (need.isExact() || need.least().signum() > 0)) {
                long excess = recipe.oneIn(16) ? recipe.pick(-1, 8, 1) : 0;
                out.set(tableAt + 1 + 16 * index, 8, need.least().longValue() + excess);
              }
            });
    fields = read(out);
  }

  private static NaiveDescriptor read(Draft draft) {
    return NaiveDescriptor.readFields(draft.toArray(), 0, Context.CODEC);
  }
}
