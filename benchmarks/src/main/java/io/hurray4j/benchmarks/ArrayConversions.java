package io.hurray4j.benchmarks;

import static io.hurray4j.codec.ElementType.Named.BFLOAT16;
import static io.hurray4j.codec.ElementType.Named.BOOL;
import static io.hurray4j.codec.ElementType.Named.FLOAT16;
import static io.hurray4j.codec.ElementType.Named.FLOAT32;
import static io.hurray4j.codec.ElementType.Named.FLOAT64;
import static io.hurray4j.codec.ElementType.Named.FLOAT8_E4M3;
import static io.hurray4j.codec.ElementType.Named.FLOAT8_E5M2;
import static io.hurray4j.codec.ElementType.Named.INT16;
import static io.hurray4j.codec.ElementType.Named.INT2;
import static io.hurray4j.codec.ElementType.Named.INT32;
import static io.hurray4j.codec.ElementType.Named.INT4;
import static io.hurray4j.codec.ElementType.Named.INT64;
import static io.hurray4j.codec.ElementType.Named.INT8;
import static io.hurray4j.codec.ElementType.Named.UINT16;
import static io.hurray4j.codec.ElementType.Named.UINT2;
import static io.hurray4j.codec.ElementType.Named.UINT32;
import static io.hurray4j.codec.ElementType.Named.UINT4;
import static io.hurray4j.codec.ElementType.Named.UINT64;
import static io.hurray4j.codec.ElementType.Named.UINT8;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The slowest of a tensor's conversions to and from arrays, beside a plain loop. Each loop of ours
 * is timed briefly, and the worst again in full, so that its figure is not one of bad luck.
 */
final class ArrayConversions {
  private static final int LENGTH = 4_000_000;
  private static final Duration SCREENING = Duration.ofMillis(600);
  private static final Allocator MEMORY = Allocator.global();

  // The JIT compiles a method for good only after many calls, which must be short to be many.
  private static final int WARM_UP_LENGTH = 8192;
  private static final int WARM_UP_CALLS = 2000;

  @SuppressWarnings("UnusedVariable") // Storing a result keeps the JIT from dropping its work.
  private static volatile @Nullable Object result;

  /** The two sides at one length, and the tensor that they need. */
  private record Sides(Supplier<?> ours, Supplier<?> loop, Tensor tensor) implements AutoCloseable {
    List<Rounds.Side> timed() {
      return List.of(
          new Rounds.Side(1, count -> time(ours, count)),
          new Rounds.Side(1, count -> time(loop, count)));
    }

    @Override
    public void close() {
      tensor.close();
    }
  }

  private record Conversion(String name, IntFunction<Sides> sides) {}

  private final List<Conversion> conversions = new ArrayList<>();

  private ArrayConversions() {
    read(Tensor::toBooleanArray, PlainLoops::toBooleans, "boolean", BOOL);
    read(Tensor::toByteArray, PlainLoops::toBytes, "byte", INT2, UINT2, INT4, UINT4, INT8);
    read(Tensor::toCharArray, PlainLoops::toChars, "char", UINT8, UINT16);
    read(Tensor::toShortArray, PlainLoops::toShorts, "short", INT8, UINT8, INT16);
    read(Tensor::toIntArray, PlainLoops::toInts, "int", INT8, UINT8, INT16, UINT16, INT32);
    read(
        Tensor::toLongArray,
        PlainLoops::toLongs,
        "long",
        INT8,
        UINT8,
        INT16,
        UINT16,
        INT32,
        UINT32,
        INT64,
        UINT64);
    read(
        Tensor::toFloatArray,
        PlainLoops::toFloats,
        "float",
        INT4,
        INT8,
        UINT8,
        INT16,
        UINT16,
        FLOAT8_E4M3,
        FLOAT8_E5M2,
        FLOAT16,
        BFLOAT16,
        FLOAT32);
    read(
        Tensor::toDoubleArray,
        PlainLoops::toDoubles,
        "double",
        INT8,
        UINT8,
        INT16,
        UINT16,
        INT32,
        UINT32,
        FLOAT8_E4M3,
        FLOAT8_E5M2,
        FLOAT16,
        BFLOAT16,
        FLOAT32,
        FLOAT64);
    write(
        INT8,
        PlainLoops::toBytes,
        values -> Tensor.copyOf(MEMORY, values, Shape.of(values.length)));
    write(
        INT16,
        PlainLoops::toShorts,
        values -> Tensor.copyOf(MEMORY, values, Shape.of(values.length)));
    write(
        UINT16,
        PlainLoops::toChars,
        values -> Tensor.copyOf(MEMORY, values, Shape.of(values.length)));
    write(
        INT32,
        PlainLoops::toInts,
        values -> Tensor.copyOf(MEMORY, values, Shape.of(values.length)));
    write(
        INT64,
        PlainLoops::toLongs,
        values -> Tensor.copyOf(MEMORY, values, Shape.of(values.length)));
    write(
        FLOAT32,
        PlainLoops::toFloats,
        values -> Tensor.copyOf(MEMORY, values, Shape.of(values.length)));
    write(
        FLOAT64,
        PlainLoops::toDoubles,
        values -> Tensor.copyOf(MEMORY, values, Shape.of(values.length)));
    conversions.add(new Conversion("copyOf(boolean[])", ArrayConversions::packing));
  }

  static List<Timing> slowest(Effort effort) throws Exception {
    List<Conversion> all = new ArrayConversions().conversions;
    boolean isSmoke = effort == Effort.SMOKE;
    int length = isSmoke ? WARM_UP_LENGTH : LENGTH;
    for (Conversion conversion : all) {
      try (Sides sides = conversion.sides.apply(WARM_UP_LENGTH)) {
        time(sides.ours, isSmoke ? 1 : WARM_UP_CALLS);
        time(sides.loop, isSmoke ? 1 : WARM_UP_CALLS);
      }
    }
    Conversion worst = all.getFirst();
    double least = Double.MAX_VALUE;
    for (Conversion conversion : all) {
      try (Sides sides = conversion.sides.apply(length)) {
        List<Timing> timings =
            timings(
                conversion, Rounds.take(sides.timed(), effort.leastRounds, effort.of(SCREENING)));
        double speedup = Speedup.of(timings.get(0), timings.get(1)).median();
        worst = speedup < least ? conversion : worst;
        least = Math.min(least, speedup);
      }
    }
    try (Sides sides = worst.sides.apply(length)) {
      return timings(worst, Rounds.measure(sides.timed(), effort, Comparisons.LENGTH.dividedBy(2)));
    }
  }

  private static List<Timing> timings(Conversion conversion, List<List<Double>> samples) {
    return List.of(
        Timing.of(conversion.name, samples.get(0)), Timing.of("A plain loop", samples.get(1)));
  }

  private void read(
      Function<Tensor, ?> ours,
      Function<PlainLoops, ?> loop,
      String array,
      ElementType.Named... types) {
    for (ElementType.Named type : types) {
      IntFunction<Sides> sides =
          length -> {
            byte[] bytes = random(type, length);
            Tensor tensor = Tensor.wrap(type, Shape.of(length), Bytes.copyOf(bytes));
            PlainLoops loops = new PlainLoops(type, length, bytes, table(type));
            if (!Objects.deepEquals(ours.apply(tensor), loop.apply(loops))) {
              throw new IllegalStateException(type + " as " + array + "[] differs from the loop's");
            }
            return new Sides(() -> ours.apply(tensor), () -> loop.apply(loops), tensor);
          };
      conversions.add(new Conversion(type + " to " + array + "[]", sides));
    }
  }

  /** Adds the making of a tensor, beside the loop that copies its elements to a new array. */
  private <A> void write(
      ElementType.Named type, Function<PlainLoops, A> loop, Function<A, Tensor> ours) {
    IntFunction<Sides> sides =
        length -> {
          PlainLoops loops = new PlainLoops(type, length, random(type, length), table(type));
          A values = loop.apply(loops);
          return new Sides(
              () -> closed(ours.apply(values)), () -> loop.apply(loops), ours.apply(values));
        };
    conversions.add(new Conversion("copyOf to " + type, sides));
  }

  private static Sides packing(int length) {
    boolean[] values = new PlainLoops(BOOL, length, random(BOOL, length), table(BOOL)).toBooleans();
    Supplier<Tensor> ours = () -> Tensor.copyOf(MEMORY, values, Shape.of(length));
    return new Sides(() -> closed(ours.get()), () -> PlainLoops.pack(values), ours.get());
  }

  private static Tensor closed(Tensor tensor) {
    tensor.close();
    return tensor;
  }

  private static byte[] random(ElementType.Named type, int length) {
    byte[] bytes = new byte[(int) (length * type.bitWidth() / Byte.SIZE)];
    new Random(1).nextBytes(bytes);
    for (int i = Long.BYTES - 1; type == UINT64 && i < bytes.length; i += Long.BYTES) {
      bytes[i] &= Byte.MAX_VALUE;
    }
    return bytes;
  }

  private static float[] table(ElementType.Named type) {
    if (type != FLOAT8_E4M3 && type != FLOAT8_E5M2) {
      return new float[0];
    }
    byte[] every = new byte[256];
    for (int i = 0; i < every.length; i++) {
      every[i] = (byte) i;
    }
    try (Tensor tensor = Tensor.copyOf(MEMORY, type, every, Shape.of(every.length))) {
      return tensor.toFloatArray();
    }
  }

  private static double time(Supplier<?> work, int count) {
    long start = System.nanoTime();
    for (int i = 0; i < count; i++) {
      result = work.get();
    }
    return (System.nanoTime() - start) / (double) count;
  }
}
