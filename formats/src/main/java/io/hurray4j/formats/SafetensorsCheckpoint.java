package io.hurray4j.formats;

import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.MappedList;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A model whose tensors are spread over several {@code .safetensors} files, seen as one file.
 * Opening it reads the index and each shard's header, and keeps the shards open. Usable from any
 * thread; whoever opens it closes it.
 *
 * <pre>{@code
 * try (TensorFile model = SafetensorsCheckpoint.open(Path.of("model.safetensors.index.json"))) {
 *   model.tensors().forEach(tensor -> System.out.println(tensor.name()));
 * }
 * }</pre>
 */
public final class SafetensorsCheckpoint implements TensorFile {
  private static final String USUAL_INDEX = "model.safetensors.index.json";
  private static final Pattern INDEX =
      Pattern.compile("(?is).*\\.safetensors\\.index(\\.\\w+)?\\.json");
  private static final Pattern UNSHARDED =
      Pattern.compile("(?is)(?!.*-\\d+-of-\\d+\\.).*\\.safetensors");

  private final List<SafetensorsFile> shards = new ArrayList<>();
  private final List<SafetensorsFile.Entry> entries = new ArrayList<>();
  private final Map<String, String> refused = new LinkedHashMap<>();
  private final Map<String, MetadataValue> metadata = new LinkedHashMap<>();

  private SafetensorsCheckpoint() {}

  /** Returns whether {@code path} is named as an index is, or is a folder with a checkpoint. */
  public static boolean isCheckpoint(Path path) throws IOException {
    return Files.isDirectory(path)
        ? !candidatesIn(path).isEmpty()
        : INDEX.matcher(String.valueOf(path.getFileName())).matches();
  }

  /**
   * Opens an index, or a folder with one index, under the default {@link Limits}. A folder with no
   * index may hold one unsharded file instead.
   *
   * @throws MalformedFileException naming the shard, if one is missing, damaged or outside the
   *     folder, or lacks a tensor that the index places in it
   * @throws NotRepresentableException if a tensor has a type or a shape that Hurray lacks
   */
  public static SafetensorsCheckpoint open(Path path) throws IOException {
    SafetensorsCheckpoint checkpoint = openRepresentable(path, Limits.defaults());
    SafetensorsFile.requireNoneRefused(checkpoint);
    return checkpoint;
  }

  /**
   * Opens a checkpoint as {@link #open} does, for a caller that needs only some of its tensors.
   * Those that Hurray cannot represent are left out, and listed by {@link #refused()}.
   */
  public static SafetensorsCheckpoint openRepresentable(Path path, Limits limits)
      throws IOException {
    Path file = Files.isDirectory(path) ? chooseIn(path) : path;
    HeapBudget heap = new HeapBudget(limits);
    SafetensorsCheckpoint checkpoint = new SafetensorsCheckpoint();
    try {
      String name = String.valueOf(file.getFileName());
      if (UNSHARDED.matcher(name).matches()) {
        checkpoint.add(name, checkpoint.openShard(name, file, limits, heap), tensor -> true);
      } else {
        checkpoint.addShards(CheckpointIndex.read(file, limits, heap), limits, heap);
      }
      return checkpoint;
    } catch (IOException | RuntimeException | Error failure) {
      checkpoint.close();
      throw failure;
    }
  }

  private static Path chooseIn(Path folder) throws IOException {
    List<Path> found = candidatesIn(folder);
    if (found.size() != 1) {
      String why =
          found.isEmpty()
              ? "it has no " + USUAL_INDEX
              : "it has several checkpoints, such as "
                  + Text.quote(String.valueOf(found.get(0).getFileName()))
                  + "; name one";
      throw new FileSystemException(folder.toString(), null, why);
    }
    return found.get(0);
  }

  private static List<Path> candidatesIn(Path folder) throws IOException {
    if (Files.exists(folder.resolve(USUAL_INDEX))) {
      return List.of(folder.resolve(USUAL_INDEX));
    }
    List<Path> indexes = list(folder, INDEX);
    return indexes.isEmpty() ? list(folder, UNSHARDED) : indexes;
  }

  private static List<Path> list(Path folder, Pattern name) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> name.matcher(String.valueOf(file.getFileName())).matches())
          .filter(Files::isRegularFile)
          .sorted()
          .toList();
    }
  }

  private void addShards(CheckpointIndex index, Limits limits, HeapBudget heap) throws IOException {
    Set<String> names = new HashSet<>();
    for (CheckpointIndex.ShardFile listed : index.shards()) {
      SafetensorsFile shard = openShard(listed.name(), listed.path(), limits, heap);
      for (String tensor : listed.tensors()) {
        if (shard.find(tensor).isEmpty() && !shard.refused().containsKey(tensor)) {
          throw fault(
              listed, "it lacks tensor " + Text.quote(tensor) + ", which the index places in it");
        }
      }
      // A tensor that the index does not list is kept, as the loaders of such checkpoints keep it.
      Predicate<String> wanted = tensor -> !index.placesElsewhere(tensor, listed);
      for (SafetensorsFile.Entry entry : shard.entries()) {
        if (wanted.test(entry.name()) && !names.add(entry.name())) {
          throw fault(
              listed,
              "another shard has tensor "
                  + Text.quote(entry.name())
                  + " too, and the index lists neither");
        }
      }
      add(listed.name(), shard, wanted);
    }
  }

  private static MalformedFileException fault(CheckpointIndex.ShardFile shard, String why) {
    return new MalformedFileException(
        "shard " + Text.quote(shard.name()),
        new MalformedFileException(SafetensorsLayout.FORMAT, Long.BYTES, why));
  }

  private SafetensorsFile openShard(String name, Path path, Limits limits, HeapBudget heap)
      throws IOException {
    try {
      SafetensorsFile shard = SafetensorsFile.read(ByteSource.open(path), limits, heap);
      shards.add(shard);
      return shard;
    } catch (MalformedFileException e) {
      throw new MalformedFileException("shard " + Text.quote(name), e);
    } catch (FileSystemException e) {
      String why = e instanceof AccessDeniedException ? "permission denied" : e.getReason();
      throw new IOException(
          "shard " + Text.quote(name) + ": " + requireNonNullElse(why, "it has gone"), e);
    }
  }

  private void add(String name, SafetensorsFile shard, Predicate<String> wanted) {
    shard.entries().stream().filter(entry -> wanted.test(entry.name())).forEach(entries::add);
    shard
        .refused()
        .forEach(
            (tensor, why) -> {
              if (wanted.test(tensor)) {
                refused.put(tensor, why);
              }
            });
    shard
        .keyValues()
        .forEach(
            (key, value) ->
                metadata.put(
                    metadata.getOrDefault(key, value).equals(value) ? key : name + ":" + key,
                    value));
  }

  /** Returns the tensors shard by shard, in the order of the shards' names. */
  @Override
  public List<Item> tensors() {
    return new MappedList<>(entries, SafetensorsFile::item);
  }

  /**
   * Returns the metadata of all shards. Where a later shard gives a key another value, that one is
   * under {@code SHARD:KEY}.
   */
  @Override
  public Map<String, MetadataValue> keyValues() {
    return Collections.unmodifiableMap(metadata);
  }

  @Override
  public Map<String, String> refused() {
    return Collections.unmodifiableMap(refused);
  }

  @Override
  public void close() throws IOException {
    for (SafetensorsFile shard : shards) {
      shard.close();
    }
  }
}
