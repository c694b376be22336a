package io.hurray4j.formats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the one checkpoint in a folder, or says what the folder holds and what is needed. Where
 * transformers would read one file and we might read another, it refuses.
 */
final class CheckpointFolder {
  static final Pattern INDEX = Pattern.compile("(?is).*\\.safetensors\\.index(\\.\\w+)?\\.json");
  static final Pattern WHOLE = Pattern.compile("(?is)(?!.*-\\d+-of-\\d+\\.).*\\.safetensors");

  private static final Pattern SHARD =
      Pattern.compile("(?is).*-\\d+-of-\\d+\\.(.*\\.)?safetensors");
  // A trainer saves its own state beside the weights.
  private static final Pattern OTHER_WEIGHTS =
      Pattern.compile(
          "(?is)(?!training_args|optimizer|scheduler|scaler|rng_state)"
              + ".*\\.(bin|pt|pth|ckpt|gguf|h5|msgpack|onnx)");
  private static final Pattern UNFINISHED =
      Pattern.compile("(?is).*\\.(incomplete|part|partial|crdownload|download|tmp)");
  private static final String USUAL_FILE = "model.safetensors";
  private static final String USUAL_INDEX = "model.safetensors.index.json";
  private static final int NAMES_IN_MESSAGES = 20;
  private static final int REVISION_BYTES = 128;

  private final Path folder;
  private final List<String> names;

  CheckpointFolder(Path folder) throws IOException {
    this.folder = folder;
    // Hidden files are temporary ones, or the "._NAME" that macOS puts beside each file.
    try (Stream<Path> files = Files.list(folder)) {
      this.names =
          files
              .map(file -> String.valueOf(file.getFileName()))
              .filter(name -> !name.startsWith("."))
              .sorted()
              .toList();
    }
  }

  /** Returns whether {@link #choose} has anything to choose from. */
  boolean hasCandidates() {
    return !files(INDEX).isEmpty() || !files(WHOLE).isEmpty() || isDownloadCache();
  }

  /** Returns the checkpoint's index, or its one file. */
  Path choose(Limits limits) throws IOException {
    List<String> candidates = new ArrayList<>(files(INDEX));
    List<String> whole = files(WHOLE);
    if (candidates.contains(USUAL_INDEX)) {
      return whole.contains(USUAL_FILE) ? usualIndexOrFile(limits) : folder.resolve(USUAL_INDEX);
    } else if (whole.contains(USUAL_FILE)) {
      return folder.resolve(USUAL_FILE);
    }
    List<Path> shards = candidates.size() == 1 ? shardsOf(candidates.get(0), limits) : List.of();
    whole.stream().filter(name -> !shards.contains(folder.resolve(name))).forEach(candidates::add);
    if (candidates.size() > 1) {
      throw refusal("it has several checkpoints: " + some(candidates) + "; name one");
    } else if (candidates.isEmpty()) {
      if (isDownloadCache()) {
        return new CheckpointFolder(snapshot()).choose(limits);
      }
      throw refusal("it is a directory with no checkpoint that can be read: " + whatItHolds());
    }
    String only = candidates.get(0);
    if (whole.contains(only) && !files(SHARD).isEmpty()) {
      throw refusal(shardsLackIndex() + ". To read " + Text.quote(only) + " instead, name it");
    } else if (only.startsWith("adapter_")
        && files(OTHER_WEIGHTS).stream().anyMatch(name -> !name.startsWith("adapter_"))) {
      throw refusal(otherFormat() + ". To read only the adapter " + Text.quote(only) + ", name it");
    }
    return folder.resolve(only);
  }

  // Saving again in the other form leaves the old index or the old file behind.
  private Path usualIndexOrFile(Limits limits) throws IOException {
    List<Path> shards = shardsOf(USUAL_INDEX, limits);
    if (shards.contains(folder.resolve(USUAL_FILE))) {
      return folder.resolve(USUAL_INDEX);
    } else if (files(SHARD).isEmpty() && shards.stream().noneMatch(Files::exists)) {
      return folder.resolve(USUAL_FILE);
    }
    throw refusal(
        "it has two checkpoints, which may differ: "
            + Text.quote(USUAL_FILE)
            + ", which transformers reads, and the shards of "
            + Text.quote(USUAL_INDEX)
            + "; name one, or delete the older");
  }

  private List<Path> shardsOf(String index, Limits limits) {
    try {
      return CheckpointIndex.read(folder.resolve(index), limits, new HeapBudget(limits))
          .shards()
          .stream()
          .map(CheckpointIndex.ShardFile::path)
          .toList();
    } catch (IOException damaged) {
      return List.of(); // It is reported if the index is chosen.
    }
  }

  private boolean isDownloadCache() {
    return Files.isDirectory(folder.resolve("snapshots"))
        && (names.contains("refs") || names.contains("blobs"));
  }

  /** Returns the snapshot of a Hugging Face cache that {@code main} names, or the only one. */
  private Path snapshot() throws IOException {
    CheckpointFolder snapshots = new CheckpointFolder(folder.resolve("snapshots"));
    Path main = folder.resolve("refs").resolve("main");
    if (Files.isRegularFile(main)) {
      String revision;
      try (InputStream in = Files.newInputStream(main)) {
        revision = new String(in.readNBytes(REVISION_BYTES), ISO_8859_1).strip();
      }
      if (snapshots.names.contains(revision)) {
        return snapshots.folder.resolve(revision);
      }
    } else if (snapshots.names.size() == 1) {
      return snapshots.folder.resolve(snapshots.names.get(0));
    }
    throw refusal(
        snapshots.names.isEmpty()
            ? "it is a download cache with no snapshot; download the model again"
            : "it is a download cache whose refs/main names none of its snapshots; name one: "
                + some(snapshots.names.stream().map(name -> "snapshots/" + name).toList()));
  }

  private String whatItHolds() throws IOException {
    if (!files(UNFINISHED).isEmpty()) {
      return "it has " + some(files(UNFINISHED)) + "; let the download or the save finish";
    } else if (!files(SHARD).isEmpty()) {
      return shardsLackIndex();
    } else if (!files(OTHER_WEIGHTS).isEmpty()) {
      return otherFormat();
    }
    List<String> models = new ArrayList<>();
    for (String name : names) {
      Path child = folder.resolve(name);
      try {
        if (Files.isDirectory(child) && new CheckpointFolder(child).hasCandidates()) {
          models.add(name);
        }
      } catch (AccessDeniedException notOurs) {
        // It could not be named instead.
      }
    }
    if (!models.isEmpty()) {
      return "name one of its folders that has one: " + some(models);
    }
    return (names.isEmpty() ? "it is empty" : "it has " + some(names))
        + "; it needs a .safetensors file, or shards and their "
        + USUAL_INDEX;
  }

  private String shardsLackIndex() {
    return "it has no "
        + USUAL_INDEX
        + " for "
        + some(files(SHARD))
        + "; the index is written last, so finish the save or the download";
  }

  private String otherFormat() {
    return "its weights are in "
        + some(files(OTHER_WEIGHTS))
        + ", and only .safetensors is read; load the model and save it again, as save_pretrained"
        + " does";
  }

  /** Includes links that lead nowhere, so that a broken download is named and not passed over. */
  private List<String> files(Pattern pattern) {
    return names.stream()
        .filter(name -> pattern.matcher(name).matches())
        .filter(
            name ->
                Files.isRegularFile(folder.resolve(name)) || !Files.exists(folder.resolve(name)))
        .toList();
  }

  /** Returns names for a message. */
  static String some(List<String> names) {
    int more = names.size() - NAMES_IN_MESSAGES;
    return names.stream()
            .limit(NAMES_IN_MESSAGES)
            .map(Text::quote)
            .collect(Collectors.joining(", "))
        + (more > 0 ? " and " + more + " more" : "");
  }

  private FileSystemException refusal(String why) {
    return new FileSystemException(folder.toString(), null, why);
  }
}
