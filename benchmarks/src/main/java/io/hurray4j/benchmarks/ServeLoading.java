package io.hurray4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;

/** The time for {@code serve} to load a file from the page cache, beside {@code cp} to tmpfs. */
final class ServeLoading {
  private static final int TENSORS = 128;

  private ServeLoading() {}

  static List<Timing> compare(Lab lab) throws Exception {
    Effort effort = lab.settings.effort();
    Path folder = Files.createTempDirectory("hurray4j-");
    Path large = folder.resolve("large.safetensors");
    Path tiny = folder.resolve("tiny.safetensors");
    try {
      write(large, effort == Effort.SMOKE ? 64 << 10 : 8 << 20);
      write(tiny, 1);
      Rounds.Side baseline =
          lab.against == null
              ? new Rounds.Side(1, repeats -> copy(large))
              : loading(lab.against.settings.checkout(), large, tiny);
      List<List<Double>> samples =
          Rounds.measure(
              List.of(loading(lab.settings.checkout(), large, tiny), baseline),
              effort,
              Comparisons.LENGTH);
      return List.of(
          Timing.of("hurray4j serve", samples.get(0)),
          Timing.of(
              lab.against == null ? "cp" : lab.against.settings.checkout().root().toString(),
              samples.get(1)));
    } finally {
      for (Path path : List.of(large, tiny, folder)) {
        Files.deleteIfExists(path);
      }
    }
  }

  /** Start-up is what serving as many tensors of one byte takes, in the same turn. */
  private static Rounds.Side loading(Checkout checkout, Path large, Path tiny) {
    return new Rounds.Side(
        1,
        repeats -> Math.max(1, untilListening(checkout, large) - untilListening(checkout, tiny)));
  }

  private static long untilListening(Checkout checkout, Path file) throws Exception {
    String launcher = checkout.root().resolve("bin/hurray4j").toString();
    String address = "unix:" + file.resolveSibling("socket");
    long start = System.nanoTime();
    Process server =
        new ProcessBuilder(launcher, "serve", file.toString(), "--listen", address)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try {
      if (server.inputReader().readLine() == null) {
        throw new IOException("serve ended with status " + server.waitFor());
      }
      return System.nanoTime() - start;
    } finally {
      server.destroy();
      server.waitFor();
    }
  }

  private static long copy(Path file) throws Exception {
    Path target = Files.createTempFile(Path.of("/dev/shm"), "hurray4j-", null);
    try {
      long start = System.nanoTime();
      int status =
          new ProcessBuilder("cp", file.toString(), target.toString())
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start()
              .waitFor();
      if (status != 0) {
        throw new IOException("cp ended with status " + status);
      }
      return System.nanoTime() - start;
    } finally {
      Files.delete(target);
    }
  }

  private static void write(Path file, int tensorBytes) throws IOException {
    StringJoiner members = new StringJoiner(",", "{", "}");
    for (long i = 0; i < TENSORS; i++) {
      members.add(
          "\"w%s\":{\"dtype\":\"U8\",\"shape\":[%s],\"data_offsets\":[%s,%s]}"
              .formatted(i, tensorBytes, i * tensorBytes, (i + 1) * tensorBytes));
    }
    byte[] header = members.toString().getBytes(UTF_8);
    byte[] data = new byte[tensorBytes];
    new Random(1).nextBytes(data);
    // Synced, so that no write-back runs beside the measurement.
    try (FileOutputStream out = new FileOutputStream(file.toFile())) {
      out.write(
          ByteBuffer.allocate(Long.BYTES)
              .order(ByteOrder.LITTLE_ENDIAN)
              .putLong(header.length)
              .array());
      out.write(header);
      for (int i = 0; i < TENSORS; i++) {
        out.write(data);
      }
      out.getFD().sync();
    }
  }
}
