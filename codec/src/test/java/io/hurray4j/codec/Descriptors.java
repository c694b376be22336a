package io.hurray4j.codec;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.LongStream;

/** Small random descriptors of every layout, scheme and section, each a function of its seed. */
final class Descriptors {
  static final int DENSE_KINDS = 6;
  static final int LAYOUT_KINDS = 13;
  static final int SCHEME_KINDS = 7;

  private final Random random;

  Descriptors(long seed) {
    this.random = new Random(seed);
  }

  ElementType type() {
    return oneOf(ElementType.Named.values());
  }

  private <T> T oneOf(T[] choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** Returns a shape that layout {@code kind} accepts, with dimensions from {@code sizes}. */
  Shape shape(int kind, long... sizes) {
    int rank =
        switch (kind) {
          case 5 -> 2 + random.nextInt(2);
          case 7, 8 -> 2;
          case 9, 10 -> 3;
          default -> 1 + random.nextInt(3);
        };
    long[] dimensions = new long[rank];
    Arrays.setAll(dimensions, k -> sizes[random.nextInt(sizes.length)]);
    if (kind == 5) {
      Arrays.fill(dimensions, Long.highestOneBit(Math.max(2, dimensions[0])));
    }
    return Shape.of(dimensions);
  }

  Layout layout(int kind, Shape shape) {
    int rank = shape.rank();
    long nnz = random.nextLong(Math.min(3, shape.elementCount().longValue()) + 1);
    return switch (kind) {
      case 0 -> Layout.ROW_MAJOR;
      case 1 -> Layout.COLUMN_MAJOR;
      case 2 -> new Layout.Strided(longs(rank, -7, 7));
      case 3 ->
          new Layout.Tiled(
              Shape.of(random.longs(rank, 1, 6).toArray()),
              layout(random.nextInt(3), shape),
              layout(random.nextInt(4), shape));
      case 4 ->
          new Layout.Morton(
              LongStream.of(shape.toArray()).mapToObj(n -> log2(n) + random.nextInt(2)).toList());
      case 5 -> new Layout.Hilbert(log2(shape.size(0)));
      case 6 -> new Layout.Coo(nnz, random.nextBoolean());
      case 7 -> new Layout.Csr(nnz);
      case 8 -> new Layout.Csc(nnz);
      case 9 -> new Layout.Csf(nnz + 1, List.of(2L, 0L, 1L));
      case 10 ->
          new Layout.BlockPaged(
              16, 5, 2, Layout.BlockPaged.Role.VALUE, OptionalLong.of(nnz), random.nextBoolean());
      case 11 -> new Layout.Private(0xF2, random.nextLong(), opaque());
      default -> new Layout.Composite(oneOf(Composition.Named.values()), nnz + 1);
    };
  }

  TensorDescriptor descriptor(int layoutKind, int schemeKind) {
    Shape shape = shape(layoutKind, 16, 32);
    Layout layout = layout(layoutKind, shape);
    boolean head = layout instanceof Layout.Composite;
    int scheme = head ? 0 : schemeKind;
    DescriptorBuilder builder = TensorDescriptor.builder(storage(scheme), shape).layout(layout);
    int ownBuffers = 1;
    switch (layoutKind) {
      case 6 -> ownBuffers = 2;
      case 7, 8 -> ownBuffers = 3;
      case 9 -> {
        ownBuffers = 7;
        builder.bufferSize(2, 8).bufferSize(4, 8);
      }
      case 10 -> {
        ownBuffers = 3;
        builder.bufferSize(1, 32);
      }
      case 11 -> builder.bufferSize(0, 100);
      default -> {}
    }
    if (scheme != 0) {
      builder.quantization(scheme(scheme, layoutKind == 10, ownBuffers));
    }
    if (layoutKind != 9 && layoutKind != 10 && random.nextBoolean()) {
      long[] parent = LongStream.of(shape.toArray()).map(size -> size + 9).toArray();
      builder.shard(new Shard(Shape.of(parent), longs(shape.rank(), 0, 9)));
    }
    if (random.nextBoolean()) {
      builder.statistics(statistics(layout));
    }
    if (!head && random.nextBoolean()) {
      builder.memberRole(random.nextBoolean() ? MemberRole.BASE : MemberRole.CORRECTION);
    }
    return builder.build();
  }

  private ElementType storage(int scheme) {
    return switch (scheme) {
      case 0, 6 -> random.nextInt(4) == 0 ? ElementType.Private.integer(0xF1, 24, true) : type();
      case 4 -> ElementType.Named.UINT4;
      default -> random.nextBoolean() ? ElementType.INT8 : ElementType.Named.INT4;
    };
  }

  private Quantization scheme(int kind, boolean paged, int free) {
    OptionalInt zeroPoints =
        random.nextBoolean() ? OptionalInt.empty() : OptionalInt.of(free + random.nextInt(2));
    return switch (kind) {
      case 1 -> new Quantization.PerTensor(0.5f + random.nextFloat(), random.nextInt(8));
      case 2 -> new Quantization.PerChannel(paged ? 1 : 0, free, zeroPoints);
      case 3 -> new Quantization.PerBlock(0, 16, ElementType.BFLOAT16, free, zeroPoints);
      case 4 -> new Quantization.Nf4(0, 8, free);
      case 5 -> new Quantization.Mxfp(0, 16, free);
      default -> new Quantization.Private(0xF3, 9, 0xABCD, opaque());
    };
  }

  private Statistics statistics(Layout layout) {
    return new Statistics(
        layout instanceof Layout.Sparse sparse
            ? OptionalLong.of(sparse.nnz())
            : OptionalLong.empty(),
        random.nextBoolean() ? OptionalDouble.of(random.nextDouble()) : OptionalDouble.empty(),
        maybe(new Statistics.Range(-2, random.nextDouble(), 2)),
        maybe(new Statistics.Moments(random.nextGaussian(), random.nextDouble())),
        maybe(new Statistics.Structure(2, 4)),
        maybe(new Statistics.NonFinite(random.nextBoolean(), random.nextBoolean())));
  }

  private <T> Optional<T> maybe(T value) {
    return random.nextBoolean() ? Optional.of(value) : Optional.empty();
  }

  private OpaqueBytes opaque() {
    byte[] bytes = new byte[random.nextInt(9)];
    random.nextBytes(bytes);
    return OpaqueBytes.copyOf(bytes);
  }

  private List<Long> longs(int count, long least, long most) {
    return random.longs(count, least, most + 1).boxed().toList();
  }

  private static long log2(long size) {
    return Math.max(1, Long.SIZE - Long.numberOfLeadingZeros(size - 1));
  }
}
