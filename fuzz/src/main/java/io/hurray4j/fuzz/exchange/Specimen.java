package io.hurray4j.fuzz.exchange;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Composition;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.function.BiFunction;

/**
 * A tensor or a composite whose bytes follow from its number, so that whoever receives it can tell
 * which it is, and whether it is whole.
 */
record Specimen(int number, List<TensorDescriptor> parts) {
  /** Gives a buffer of which a handle is true, or with another placement, holding these bytes. */
  interface Storage extends BiFunction<BufferHandle, MemorySegment, Buffer> {}

  static final int LARGE_BYTES = 1_200_000;
  // More than the chunks of a copy to or from a GPU that can be under way at once.
  private static final int LARGEST_BYTES = 9_000_000;
  private static final MemorySegment NOISE = noise();

  static Specimen draw(int number, Recipe recipe, Oracle oracle) {
    List<TensorDescriptor> parts = new ArrayList<>();
    if (recipe.oneIn(6)) {
      int members = (int) recipe.pick(2, 1, 0, 3);
      Layout head = new Layout.Composite(Composition.GROUP, members);
      parts.add(TensorDescriptor.builder(ElementType.INT8, Shape.of(1)).layout(head).build());
      while (parts.size() <= members) {
        parts.add(part(recipe, oracle));
      }
    } else {
      parts.add(part(recipe, oracle));
    }
    return new Specimen(number, List.copyOf(parts));
  }

  static Specimen vector(int number, long byteSize) {
    return new Specimen(number, List.of(TensorDescriptor.of(ElementType.INT8, byteSize)));
  }

  private static TensorDescriptor part(Recipe recipe, Oracle oracle) {
    long size =
        recipe.oneIn(6)
            ? recipe.pick(70_000, 300_000, recipe.oneIn(8) ? LARGEST_BYTES : LARGE_BYTES)
            : recipe.pick(100, 1, 4096, 5000, 0, 9000);
    var builder = TensorDescriptor.builder(ElementType.INT8, Shape.of(1, size));
    switch (recipe.below(24)) {
      case 18, 19 -> builder.quantization(new Quantization.PerChannel(0, 1, OptionalInt.of(2)));
      case 20 -> builder.layout(new Layout.Csr(0));
      case 21 -> builder.alignment(recipe.pick(4096, 65536));
      case 22 -> builder.layout(Layout.COLUMN_MAJOR);
      case 23 -> {
        oracle.excuse(Rule.PRIVATE_NOT_AGREED, Rule.LAYOUT_UNAVAILABLE);
        builder.layout(new Layout.Private(0xF0, 7, OpaqueBytes.copyOf(new byte[300])));
        builder.bufferSize(0, size);
      }
      default -> {}
    }
    return builder.build();
  }

  /** Returns its parts, which the caller closes. */
  List<Tensor> make(Storage storage) {
    List<Tensor> made = new ArrayList<>();
    for (TensorDescriptor part : parts) {
      List<Buffer> buffers = new ArrayList<>();
      for (BufferHandle handle : part.buffers()) {
        buffers.add(storage.apply(handle, contents(made.size(), buffers.size())));
      }
      var placed = buffers.iterator();
      made.add(Tensor.wrap(part.withBuffers(handle -> placedAs(handle, placed.next())), buffers));
    }
    return made;
  }

  private static BufferHandle placedAs(BufferHandle handle, Buffer buffer) {
    BufferHandle real = buffer.handle();
    return real.withAlignment(Math.min(real.alignment(), handle.alignment()));
  }

  /** Returns whether {@code found} has this one's fields and bytes, wherever they lie. */
  boolean matches(List<Tensor> found) {
    boolean same = found.size() == parts.size();
    for (int i = 0; same && i < parts.size(); i++) {
      same = fieldsOf(found.get(i).descriptor()).equals(fieldsOf(parts.get(i)));
      for (int k = 0; same && k < parts.get(i).buffers().size(); k++) {
        try (Bytes bytes = found.get(i).buffers().get(k).toBytes();
            View view = bytes.read(JAVA_BYTE, AccessPolicy.ALLOW_COPY)) {
          same = view.segment().mismatch(contents(i, k)) < 0;
        }
      }
    }
    return same;
  }

  long byteSize() {
    return parts.stream()
        .flatMap(part -> part.buffers().stream())
        .mapToLong(BufferHandle::byteSize)
        .sum();
  }

  private static List<Object> fieldsOf(TensorDescriptor tensor) {
    return List.of(tensor.elementType(), tensor.shape(), tensor.layout(), tensor.quantization());
  }

  private MemorySegment contents(int part, int buffer) {
    long start = (number * 16L + part * 4L + buffer) % (NOISE.byteSize() - LARGEST_BYTES);
    return NOISE.asSlice(start, parts.get(part).buffers().get(buffer).byteSize());
  }

  private static MemorySegment noise() {
    byte[] bytes = new byte[LARGEST_BYTES + 16384];
    new SplittableRandom(0).nextBytes(bytes);
    return MemorySegment.ofArray(bytes);
  }

  @Override
  public String toString() {
    return "specimen " + number;
  }
}
