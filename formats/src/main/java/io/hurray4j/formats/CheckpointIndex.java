package io.hurray4j.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the index of a sharded checkpoint, a JSON object whose {@code weight_map} names shards. */
final class CheckpointIndex {
  private static final String FORMAT = "checkpoint index";
  private static final String WEIGHT_MAP = "weight_map";
  private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);
  // These count the shards' contents, and would be wrong beside any other choice of tensors.
  private static final Set<String> TOTALS = Set.of("total_size", "total_parameters");

  /** A shard, and the tensors that the index says it has. */
  record ShardFile(String name, Path path, List<String> tensors) {}

  private final Path file;
  private final JsonSection json;
  private final int maxTensors;
  private final Map<String, ShardFile> byTensor = new HashMap<>();
  private final SortedMap<Path, ShardFile> shards = new TreeMap<>();
  private final Map<String, String> metadata = new LinkedHashMap<>();
  private final List<String> absentShards = new ArrayList<>();
  private @Nullable MalformedFileException firstAbsence;
  private boolean mapSeen;

  private CheckpointIndex(Path file, JsonSection json, Limits limits) {
    this.file = file;
    this.json = json;
    this.maxTensors = SafetensorsDecoder.maxTensors(limits);
  }

  static CheckpointIndex read(Path file, Limits limits, HeapBudget heap) throws IOException {
    try (ByteSource source = ByteSource.open(file)) {
      int most = SafetensorsDecoder.maxHeaderBytes(limits);
      if (source.size() > most) {
        throw new MalformedFileException(
            FORMAT, 0, "the index has " + source.size() + " bytes; the limit is " + most);
      }
      // Editors on Windows add a byte-order mark.
      byte[] head = Sources.read(source, 0, Math.min(source.size(), BYTE_ORDER_MARK.length));
      int start = Arrays.equals(head, BYTE_ORDER_MARK) ? head.length : 0;
      ByteSource text = source.slice(start, source.size() - start);
      CheckpointIndex index =
          new CheckpointIndex(
              file, new JsonSection(FORMAT, "the index", text, start, heap), limits);
      index.json.readAll(index::readMember);
      if (!index.mapSeen) {
        throw new MalformedFileException(FORMAT, 0, "the index has no " + WEIGHT_MAP);
      }
      return index;
    }
  }

  /** Returns the shards in the order of their names. */
  Collection<ShardFile> shards() {
    return shards.values();
  }

  /** Returns the index's own metadata, such as the aliases of tied tensors. */
  Map<String, String> metadata() {
    metadata.keySet().removeAll(TOTALS);
    return metadata;
  }

  /** Throws, naming them, if any of the shards is not there to be read. */
  void requireShards() throws MalformedFileException {
    if (firstAbsence != null && absentShards.size() > 1) {
      List<String> others = absentShards.subList(1, absentShards.size());
      throw firstAbsence.with("; it also lacks " + CheckpointFolder.some(others));
    } else if (firstAbsence != null) {
      throw firstAbsence;
    }
  }

  /** Returns whether the index places {@code tensor} in a shard other than this one. */
  boolean placesElsewhere(String tensor, ShardFile shard) {
    return !byTensor.getOrDefault(tensor, shard).path.equals(shard.path);
  }

  private void readMember(String name) throws IOException {
    if (name.equals(WEIGHT_MAP)) {
      json.requireNew(name, mapSeen);
      mapSeen = true;
      json.readObject(WEIGHT_MAP + " must be an object", false, this::readPlace);
    } else if (name.equals("metadata")) {
      json.readTexts(metadata);
    } else {
      json.skipValue();
    }
  }

  private void readPlace(String tensor) throws IOException {
    json.requireNew(tensor, byTensor.containsKey(tensor));
    if (byTensor.size() == maxTensors) {
      throw json.malformed("there are more tensors than the limit of " + maxTensors);
    }
    String name = json.readString("the shard of " + Text.quote(tensor) + " must be a string");
    Path path = locate(name);
    ShardFile shard = shards.get(path);
    if (shard == null) {
      if (!Files.isRegularFile(path)) {
        absentShards.add(name);
        if (firstAbsence == null) {
          firstAbsence = json.malformed("the shard " + Text.quote(name) + " " + whyAbsent(path));
        }
      }
      json.keep(4 * (HeapBudget.MAP_ENTRY_BYTES + HeapBudget.bytesOf(path.toString())));
      shard = new ShardFile(name, path, new ArrayList<>());
      shards.put(path, shard);
    }
    json.keep(8 + HeapBudget.MAP_ENTRY_BYTES + HeapBudget.bytesOf(tensor));
    shard.tensors.add(tensor);
    byTensor.put(tensor, shard);
  }

  /** Returns why a path is not a regular file. */
  static String whyAbsent(Path path) {
    if (Files.exists(path)) {
      return "is not a regular file";
    }
    return Files.isSymbolicLink(path)
        ? "is missing: its link leads nowhere, as when a snapshot is copied without its blobs"
        : "is missing";
  }

  // Only the name is checked. A link in the folder was put there by the folder's owner.
  private Path locate(String name) throws IOException {
    Path relative;
    try {
      relative = file.getFileSystem().getPath(name);
    } catch (InvalidPathException e) {
      throw json.malformed("the shard " + Text.quote(name) + " is not a file's name");
    }
    boolean leadsOut = relative.getRoot() != null;
    for (Path part : relative) {
      leadsOut |= part.toString().equals("..");
    }
    if (leadsOut) {
      throw json.malformed("the shard " + Text.quote(name) + " leads out of the index's folder");
    }
    return file.resolveSibling(relative.normalize());
  }
}
