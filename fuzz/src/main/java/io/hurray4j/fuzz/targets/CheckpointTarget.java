package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.check;
import static io.hurray4j.fuzz.targets.Checks.same;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.formats.MalformedFileException;
import io.hurray4j.formats.SafetensorsCheckpoint;
import io.hurray4j.formats.SafetensorsFile;
import io.hurray4j.fuzz.naive.NaiveCheckpoint;
import io.hurray4j.fuzz.recipe.CheckpointRecipe;
import io.hurray4j.fuzz.recipe.Recipe;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads an input as the index of a checkpoint, in which each tensor holds its shard's name. */
final class CheckpointTarget {
  private static final String INDEX = "model.safetensors.index.json";

  private static @Nullable Path folder;

  private CheckpointTarget() {}

  static synchronized void run(byte[] input) throws IOException {
    if (folder == null) {
      folder = writeShards();
    }
    Path model = folder;
    byte[] index = Recipe.expand(input, CheckpointRecipe::write);
    Files.write(model.resolve(INDEX), index);
    Verdict<Map<String, String>> expected =
        Verdict.of(() -> NaiveCheckpoint.read(index, CheckpointRecipe.SHARDS));
    same(
        "each tensor comes from the naive reader's shard",
        expected.value(),
        Checks.bounded(index, () -> read(model)));
  }

  private static Optional<Map<String, String>> read(Path model) throws IOException {
    try (TensorFile checkpoint = SafetensorsCheckpoint.open(model)) {
      Map<String, String> shards = new HashMap<>();
      for (TensorFile.Item tensor : checkpoint.tensors()) {
        byte[] data = TensorCopy.drain(tensor.buffers().getFirst().newChannel()).toArray();
        String earlier = shards.put(String.valueOf(tensor.name()), new String(data, UTF_8));
        check(earlier == null, "no name comes twice", tensor);
      }
      return Optional.of(shards);
    } catch (MalformedFileException refusal) {
      Checks.checkMessage(refusal.getMessage());
      return Optional.empty();
    }
  }

  private static Path writeShards() throws IOException {
    Path root = Files.createTempDirectory("hurray4j-fuzz-");
    Path model = root.resolve("model");
    for (Map.Entry<String, List<String>> shard : CheckpointRecipe.SHARDS.entrySet()) {
      writeShard(model, shard.getKey(), shard.getValue());
    }
    writeShard(model, CheckpointRecipe.OUTSIDE, List.of("x"));
    Path damaged = writeShard(model, CheckpointRecipe.DAMAGED, List.of("x"));
    Files.write(damaged, Arrays.copyOf(Files.readAllBytes(damaged), (int) Files.size(damaged) - 1));
    Files.createFile(model.resolve(INDEX));
    try (Stream<Path> paths = Files.walk(root)) {
      paths.forEach(path -> path.toFile().deleteOnExit());
    }
    return model;
  }

  private static Path writeShard(Path model, String name, List<String> tensors) throws IOException {
    byte[] data = name.getBytes(UTF_8);
    TensorDescriptor descriptor = TensorDescriptor.of(ElementType.UINT8, data.length);
    Path file = model.resolve(name).normalize();
    Files.createDirectories(file.getParent());
    SafetensorsFile.write(
        file,
        tensors.stream()
            .map(tensor -> new SafetensorsFile.Entry(tensor, descriptor, ByteSource.wrap(data)))
            .toList(),
        Map.of("shard", name));
    return file;
  }
}
