package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.agree;
import static io.hurray4j.fuzz.targets.Checks.check;
import static io.hurray4j.fuzz.targets.Checks.report;
import static io.hurray4j.fuzz.targets.Checks.same;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.fuzz.naive.Context;
import io.hurray4j.fuzz.naive.NaiveFile;
import io.hurray4j.fuzz.naive.NaiveTensor;
import io.hurray4j.fuzz.recipe.FileRecipe;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.validator.Report;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads an input as a file, and writes what it holds to another. */
final class FileTarget {
  private static final Set<Rule> SLOPPY =
      Set.of(
          Rule.PADDING_IRREGULAR,
          Rule.HANDLE_NOT_FOR_FILE,
          Rule.METADATA_FLAG_MISMATCH,
          Rule.INDEX_CRC_ABSENT);

  private record Contents(
      Map<String, TensorCopy> tensors, Map<String, MetadataValue> metadata, int alignment) {}

  private FileTarget() {}

  static void run(byte[] input) throws IOException {
    byte[] expanded = Recipe.expand(input, FileRecipe::write);
    // A change to the index would otherwise get no further than its CRC.
    byte[] wire = Checks.oneIn(8, input) ? expanded : FileRecipe.withFreshCrc(expanded);
    ByteSource source = ByteSource.wrap(wire);
    Optional<Contents> contents =
        agree(
            wire,
            () -> new NaiveFile(wire, Context.CODEC),
            report(wire, out -> Context.CODEC.validator().validateFile(source, out)),
            () -> read(HurrayFile.open(source, Limits.defaults())),
            FileTarget::compare);
    if (contents.isPresent()) {
      boolean writable =
          NaiveTensor.isWritable(new NaiveFile(wire, Context.CODEC).tensors().values());
      checkRewritten(contents.get(), writable, input);
    }
    Context context =
        (Checks.oneIn(4, input) ? Context.pickedBy(input) : Context.CODEC).withDeepCheck();
    agree(
        () -> new NaiveFile(wire, context),
        report(wire, out -> context.validator().validateFile(source, out)));
  }

  private static void compare(NaiveFile naive, Contents found) {
    same(
        "the names are the naive reader's",
        List.copyOf(naive.tensors().keySet()),
        List.copyOf(found.tensors.keySet()));
    same(
        "the metadata is the naive reader's",
        List.copyOf(naive.metadata().entrySet()),
        List.copyOf(found.metadata.entrySet()));
    same("the alignment is the naive reader's", naive.alignment(), (long) found.alignment);
    TensorCopy.compare(naive.tensors().values(), found.tensors.values());
  }

  private static Contents read(HurrayFile file) throws IOException {
    try (file) {
      Map<String, TensorCopy> tensors = new LinkedHashMap<>();
      for (HurrayFile.Entry entry : file.entries()) {
        same("a tensor is found by its name", Optional.of(entry), file.find(entry.name()));
        List<OpaqueBytes> buffers = new ArrayList<>();
        while (buffers.size() < entry.bufferOffsets().size()) {
          buffers.add(TensorCopy.drain(file.buffer(entry, buffers.size()).newChannel()));
        }
        tensors.put(entry.name(), new TensorCopy(entry.descriptor(), buffers));
      }
      return new Contents(tensors, file.metadata(), file.dataAlignment());
    }
  }

  private static void checkRewritten(Contents contents, boolean writable, byte[] input)
      throws IOException {
    HurrayFileWriter.Options options =
        new HurrayFileWriter.Options(contents.metadata, contents.alignment, Checks.oneIn(2, input));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Verdict<byte[]> verdict =
        Verdict.of(
            () -> {
              write(contents, HurrayFileWriter.wrap(Channels.newChannel(out), options));
              return out.toByteArray();
            });
    same(
        "the writer and the naive reader agree on what is written",
        writable,
        verdict.value().isPresent());
    if (!writable) {
      return;
    }
    byte[] written = verdict.value().orElseThrow();

    Map<String, TensorCopy> stored = new LinkedHashMap<>(contents.tensors);
    stored.replaceAll(
        (ignored, tensor) ->
            new TensorCopy(
                tensor.descriptor().withBuffers(handle -> asStored(handle, contents.alignment)),
                tensor.buffers()));
    Contents expected = new Contents(stored, contents.metadata, contents.alignment);
    compare(new NaiveFile(written, Context.CODEC), expected);
    Report report =
        report(
            written,
            findings -> Context.CODEC.validator().validateFile(ByteSource.wrap(written), findings));
    check(
        report.isValid()
            && report.findings().stream().map(Finding::rule).noneMatch(SLOPPY::contains),
        "our own files are tidy",
        report);

    if (Checks.oneIn(64, input)) {
      Path directory = Files.createTempDirectory("hurray4j-fuzz-");
      Path path =
          Checks.oneIn(3, input)
              ? Files.createFile(directory.resolve("old"))
              : directory.resolve("new");
      try {
        write(contents, HurrayFileWriter.create(path, options));
        same("a file on disk holds the same", expected, read(HurrayFile.open(path)));
      } finally {
        Files.deleteIfExists(path);
        Files.delete(directory); // Fails if the writer left anything else.
      }
    }
  }

  private static BufferHandle asStored(BufferHandle handle, int alignment) {
    return BufferHandle.of(
        handle.byteSize(),
        Math.min(handle.alignment(), alignment),
        handle.deviceTag(),
        SyncMode.PRODUCER_SYNCED,
        handle.memoryClass());
  }

  private static void write(Contents contents, HurrayFileWriter writer) throws IOException {
    try (writer) {
      for (Map.Entry<String, TensorCopy> entry : contents.tensors.entrySet()) {
        writer.write(entry.getKey(), entry.getValue().descriptor(), entry.getValue().sources());
      }
      writer.commit();
    }
  }
}
