package io.hurray4j.benchmarks;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Composition;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.StreamWriter;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** The time to validate one tensor among 100,000, beside the time for one among 10,000. */
final class Scaling {
  private static final int MANY = 100_000;
  private static final int FEW = 10_000;
  private static final Validator VALIDATOR = Validator.on(Transport.IN_PROCESS);
  private static final List<ByteSource> ONE_BYTE = List.of(ByteSource.wrap(new byte[1]));

  @FunctionalInterface
  private interface Maker {
    void write(Path file, int count) throws IOException;
  }

  @FunctionalInterface
  private interface Check {
    boolean run(ByteSource source, Consumer<Finding> findings) throws IOException;
  }

  private Scaling() {}

  static List<Timing> files(Lab lab) throws Exception {
    return compare(Scaling::writeFile, VALIDATOR::validateFile, lab);
  }

  static List<Timing> partitions(Lab lab) throws Exception {
    return compare(Scaling::writePartition, VALIDATOR::validateStream, lab);
  }

  private static List<Timing> compare(Maker maker, Check check, Lab lab) throws Exception {
    if (lab.against != null) {
      throw new UnsupportedOperationException(
          "it runs in this process, and so not --against another");
    }
    Path many = Files.createTempFile("hurray4j-", null);
    Path few = Files.createTempFile("hurray4j-", null);
    try {
      maker.write(many, MANY);
      maker.write(few, FEW);
      List<Rounds.Side> sides =
          List.of(
              new Rounds.Side(1, repeats -> time(check, many, repeats) / MANY),
              new Rounds.Side(1, repeats -> time(check, few, repeats) / FEW));
      List<List<Double>> samples = Rounds.measure(sides, lab.settings.effort(), Comparisons.LENGTH);
      return List.of(
          Timing.of(MANY + " tensors", samples.get(0)),
          Timing.of(FEW + " tensors", samples.get(1)));
    } finally {
      Files.delete(many);
      Files.delete(few);
    }
  }

  private static double time(Check check, Path file, int repeats) throws IOException {
    long start = System.nanoTime();
    for (int i = 0; i < repeats; i++) {
      try (ByteSource source = ByteSource.open(file)) {
        check.run(
            source,
            finding -> {
              throw new IllegalStateException(finding.toString());
            });
      }
    }
    return (System.nanoTime() - start) / (double) repeats;
  }

  private static void writeFile(Path file, int count) throws IOException {
    TensorDescriptor tensor = TensorDescriptor.of(ElementType.UINT8, 1);
    try (HurrayFileWriter writer =
        HurrayFileWriter.create(file, HurrayFileWriter.Options.defaults())) {
      for (int i = 0; i < count; i++) {
        writer.write("layers." + i + ".weight", tensor, ONE_BYTE);
      }
      writer.commit();
    }
  }

  /** A grid of single elements, in shuffled order. */
  private static void writePartition(Path file, int count) throws IOException {
    Shape whole = Shape.of(count / 100, 100);
    List<Long> cells = new ArrayList<>(LongStream.range(0, count).boxed().toList());
    Collections.shuffle(cells, new Random(1));
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      StreamWriter writer = StreamWriter.wrap(channel);
      Layout head = new Layout.Composite(Composition.PARTITION, count);
      writer.write(
          TensorDescriptor.builder(ElementType.UINT8, whole).layout(head).build(), List.of());
      for (long cell : cells) {
        Shard shard = new Shard(whole, List.of(cell / 100, cell % 100));
        writer.write(
            TensorDescriptor.builder(ElementType.UINT8, Shape.of(1, 1)).shard(shard).build(),
            ONE_BYTE);
      }
      writer.finish();
    }
  }
}
