package io.hurray4j.formats;

import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.MappedList;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.formats.internal.FileStamp;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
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
  private final List<FileStamp> stamps = new ArrayList<>();
  private final List<SafetensorsFile> shards = new ArrayList<>();
  private final List<SafetensorsFile.Entry> entries = new ArrayList<>();
  private final Map<String, String> refused = new LinkedHashMap<>();
  private final Map<String, MetadataValue> metadata = new LinkedHashMap<>();

  private SafetensorsCheckpoint() {}

  /** Returns whether {@code path} is named as an index is, or is a folder with a checkpoint. */
  public static boolean isCheckpoint(Path path) throws IOException {
    return Files.isDirectory(path)
        ? new CheckpointFolder(path).hasCandidates()
        : CheckpointFolder.INDEX.matcher(String.valueOf(path.getFileName())).matches();
  }

  /**
   * Opens an index, or a folder with one checkpoint, whole or sharded, under the default {@link
   * Limits}. Beside others, {@code model.safetensors} or its index is the one. A Hugging Face cache
   * gives its {@code main} snapshot.
   *
   * @throws FileSystemException saying what a folder holds, if it has no checkpoint or several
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
    Path file = Files.isDirectory(path) ? new CheckpointFolder(path).choose(limits) : path;
    HeapBudget heap = new HeapBudget(limits);
    SafetensorsCheckpoint checkpoint = new SafetensorsCheckpoint();
    try {
      String name = String.valueOf(file.getFileName());
      if (Files.isSymbolicLink(file) && !Files.exists(file)) {
        String why = Text.quote(name) + " " + CheckpointIndex.whyAbsent(file);
        throw new FileSystemException(path.toString(), null, why);
      } else if (CheckpointFolder.WHOLE.matcher(name).matches()) {
        checkpoint.add(name, checkpoint.openShard(name, file, limits, heap), tensor -> true);
      } else {
        checkpoint.stamps.add(FileStamp.of("the index " + Text.quote(name), file));
        CheckpointIndex index = CheckpointIndex.read(file, limits, heap);
        index.requireShards();
        checkpoint.addShards(index, limits, heap);
        index
            .metadata()
            .forEach(
                (key, text) -> checkpoint.addMetadata(name, key, new MetadataValue.Utf8(text)));
      }
      return checkpoint;
    } catch (IOException | RuntimeException | Error failure) {
      checkpoint.close();
      throw failure;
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
      FileStamp stamp = FileStamp.of("shard " + Text.quote(name), path);
      stamps.add(stamp);
      SafetensorsFile shard =
          SafetensorsFile.read(new Shard(ByteSource.open(path), stamp.subject()), limits, heap);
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
    shard.keyValues().forEach((key, value) -> addMetadata(name, key, value));
  }

  private void addMetadata(String file, String key, MetadataValue value) {
    metadata.put(metadata.getOrDefault(key, value).equals(value) ? key : file + ":" + key, value);
  }

  /**
   * Throws, naming it, if the index or a shard has been written, replaced or deleted since it was
   * opened. Call it after the last read, to be sure that no save changed the tensors meanwhile.
   */
  public void requireUnchanged() throws IOException {
    for (FileStamp stamp : stamps) {
      stamp.requireUnchanged();
    }
  }

  /** Returns the tensors shard by shard, in the order of the shards' names. */
  @Override
  public List<Item> tensors() {
    return new MappedList<>(entries, SafetensorsFile::item);
  }

  /**
   * Returns the metadata of all shards, and then the index's but for its totals. Where a later file
   * gives a key another value, that one is under {@code FILE:KEY}.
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

  /** A shard's bytes. A read that fails because the file was cut says which file that is. */
  private record Shard(ByteSource file, String subject) implements ByteSource {
    @Override
    public long size() {
      return file.size();
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      try {
        file.read(position, target);
      } catch (EOFException cut) {
        throw new IOException(
            subject + " was cut while it was being read: " + cut.getMessage(), cut);
      }
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
