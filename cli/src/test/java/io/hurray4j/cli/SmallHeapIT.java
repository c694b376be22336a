package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.TensorDescriptor;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Inputs that would fill a small heap are refused by a stated limit first. */
class SmallHeapIT {
  private static final TensorDescriptor EMPTY = TensorDescriptor.of(ElementType.UINT8, 0);

  @TempDir static Path directory;

  @BeforeAll
  static void makeInputs() throws IOException {
    stream("million.hrs", 1_000_001);
    stream("few.hrs", 20_000);
    stream("more.hrs", 48_000);
    Checkpoints.file(directory.resolve("many.safetensors"), Checkpoints.header(0, 200_000, 0), 0);
    Checkpoints.file(
        directory.resolve("text.safetensors"),
        "{\"__metadata__\":{\"k\":\"" + "x".repeat(20 << 20) + "\"}}",
        0);
    MetadataValue numbers =
        new MetadataValue.Array(
            MetadataValue.Type.INT64, Collections.nCopies(1_500_000, new MetadataValue.Int64(1)));
    try (HurrayFileWriter writer =
        HurrayFileWriter.create(
            directory.resolve("numbers.hrry"),
            HurrayFileWriter.Options.defaults().withMetadata(Map.of("k", numbers)))) {
      writer.commit();
    }
    TensorDescriptor head =
        TensorDescriptor.builder(ElementType.UINT8, Shape.of())
            .layout(new Layout.Composite(Composition.GROUP, 0))
            .build();
    try (HurrayFileWriter writer =
        HurrayFileWriter.create(
            directory.resolve("many.hrry"), HurrayFileWriter.Options.defaults())) {
      for (int i = 0; i < 200_000; i++) {
        writer.write("t" + i, head, List.of()); // With no buffer it is not padded to a page.
      }
      writer.commit();
    }
    partition();
  }

  private static void stream(String name, int count) throws IOException {
    try (OutputStream out =
        new BufferedOutputStream(Files.newOutputStream(directory.resolve(name)))) {
      for (int i = 0; i < count; i++) {
        out.write(EMPTY.encode());
      }
    }
  }

  private static void partition() throws IOException {
    int count = 40_000;
    long[] sizes = new long[Shape.MAX_RANK];
    Arrays.fill(sizes, 1);
    Shape one = Shape.of(sizes);
    sizes[0] = count;
    Shape whole = Shape.of(sizes);
    List<Long> corner = new ArrayList<>(Collections.nCopies(sizes.length, 0L));
    try (OutputStream out =
        new BufferedOutputStream(Files.newOutputStream(directory.resolve("partition.hrs")))) {
      Layout head = new Layout.Composite(Composition.PARTITION, count);
      out.write(TensorDescriptor.builder(ElementType.UINT8, whole).layout(head).build().encode());
      for (long i = 0; i < count; i++) {
        corner.set(0, i);
        out.write(
            TensorDescriptor.builder(ElementType.UINT8, one)
                .shard(new Shard(whole, corner))
                .build()
                .encode());
        out.write(0);
      }
    }
  }

  private static Run run(String heap, String command) throws Exception {
    return Run.toEnd(
        Run.launcher(heap, (Object[]) command.split(" ")).directory(directory.toFile()));
  }

  @ParameterizedTest
  @CsvSource({
    "128m, inspect million.hrs",
    "32m, inspect --sha256 million.hrs",
    "32m, convert million.hrs out.hrry",
    "32m, send million.hrs",
    "32m, serve --listen tcp://127.0.0.1:0 million.hrs",
    "32m, inspect many.hrry",
    "32m, validate many.hrry",
    "32m, inspect numbers.hrry",
    "32m, validate partition.hrs",
    "32m, inspect many.safetensors",
    "32m, inspect text.safetensors",
    "32m, convert more.hrs out.safetensors"
  })
  void anInputTooLargeForTheHeapIsRefusedBeforeItRunsOut(String heap, String command)
      throws Exception {
    Run run = run(heap, command);
    assertThat(run.out() + run.err()).contains("LIMIT_EXCEEDED", "bytes of heap");
    assertThat(run.exitCode()).isEqualTo(1);
  }

  @Test
  void aSmallHeapStillTakesManyTensors() throws Exception {
    assertThat(run("32m", "inspect --json --sha256 few.hrs").json().get("tensors")).hasSize(20_000);
    assertThat(run("32m", "convert few.hrs few.safetensors").exitCode()).isZero();
  }
}
