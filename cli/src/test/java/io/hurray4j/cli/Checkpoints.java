package io.hurray4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Makes {@code .safetensors} files and sharded checkpoints for tests. */
final class Checkpoints {
  static final String INDEX = "model.safetensors.index.json";

  private Checkpoints() {}

  /** Writes a file with this header, and {@code dataBytes} of zeros that take no room. */
  static Path file(Path path, CharSequence header, long dataBytes) throws IOException {
    byte[] text = header.toString().getBytes(UTF_8);
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.writeLong(Long.reverseBytes(text.length));
      file.write(text);
      file.setLength(file.getFilePointer() + dataBytes);
    }
    return path;
  }

  /** Returns the member of a header for a tensor of {@code length} one-byte elements. */
  static String member(String name, String dtype, long start, long length) {
    return "\""
        + name
        + "\":{\"dtype\":\""
        + dtype
        + "\",\"shape\":["
        + length
        + "],\"data_offsets\":["
        + start
        + ","
        + (start + length)
        + "]}";
  }

  /**
   * Returns a header with {@code count} tensors of {@code length} bytes, from t{@code first} on.
   */
  static String header(int first, int count, long length) {
    return IntStream.range(0, count)
        .mapToObj(i -> member("t" + (first + i), "U8", i * length, length))
        .collect(Collectors.joining(",", "{", "}"));
  }

  /**
   * Writes a checkpoint whose tensors are zeros, but for a first and last byte of {@code version}.
   */
  static Path sharded(Path folder, int shards, int tensorsEach, long length, int version)
      throws IOException {
    Files.createDirectories(folder);
    StringJoiner map = new StringJoiner(",", "{\"metadata\":{},\"weight_map\":{", "}}");
    for (int shard = 0; shard < shards; shard++) {
      String name = "model-" + (shard + 1) + "-of-" + shards + ".safetensors";
      int first = shard * tensorsEach;
      Path path =
          file(folder.resolve(name), header(first, tensorsEach, length), tensorsEach * length);
      try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
        for (int i = 0; i < tensorsEach; i++) {
          map.add("\"t" + (first + i) + "\":\"" + name + "\"");
          long start = file.length() - (tensorsEach - i) * length;
          file.seek(start);
          file.write(version);
          file.seek(start + length - 1);
          file.write(version);
        }
      }
    }
    Files.writeString(folder.resolve(INDEX), map.toString());
    return folder;
  }
}
