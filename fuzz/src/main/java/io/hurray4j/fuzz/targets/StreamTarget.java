package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.agree;
import static io.hurray4j.fuzz.targets.Checks.report;
import static io.hurray4j.fuzz.targets.Checks.same;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.StreamWriter;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.fuzz.naive.Context;
import io.hurray4j.fuzz.naive.NaiveTensor;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.fuzz.recipe.SequenceRecipe;
import io.hurray4j.validator.Report;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads an input as a stream, whole and in pieces, and writes it again. */
final class StreamTarget {
  private StreamTarget() {}

  static void run(byte[] input) throws IOException {
    byte[] wire = Recipe.expand(input, SequenceRecipe::writeStream);
    ByteSource source = ByteSource.wrap(wire);
    Report plain = report(wire, out -> Context.CODEC.validator().validateStream(source, out));
    Optional<List<TensorCopy>> tensors =
        agree(
            wire,
            () -> NaiveTensor.readStream(wire, Context.CODEC),
            plain,
            () -> read(source.newChannel()),
            TensorCopy::compare);
    Verdict<List<TensorCopy>> split = Verdict.of(() -> read(Trickle.channel(wire)));
    same("splitting changes no tensor", tensors, split.value());
    same("splitting changes no fault", plain.firstError(), split.fault());
    same(
        "splitting changes no finding",
        plain,
        report(wire, out -> Context.CODEC.validator().validateStream(Trickle.channel(wire), out)));
    if (tensors.isPresent()) {
      Optional<byte[]> written = Verdict.of(() -> write(tensors.get())).value();
      boolean writable = NaiveTensor.isWritable(NaiveTensor.readStream(wire, Context.CODEC));
      same(
          "the writer and the naive reader agree on what is written",
          writable,
          written.isPresent());
      written.ifPresent(bytes -> same("a stream is written back as it was", wire, bytes));
    }

    Context context =
        (Checks.oneIn(4, input) ? Context.pickedBy(input) : Context.CODEC).withDeepCheck();
    Report deep = report(wire, out -> context.validator().validateStream(source, out));
    agree(() -> NaiveTensor.readStream(wire, context), deep);
    same(
        "a second look finds the same",
        deep,
        report(wire, out -> context.validator().validateStream(source, out)));
    if (Checks.oneIn(64, input)) {
      same(
          "a pipe is checked as deeply",
          deep,
          report(wire, out -> context.validator().validateStream(Trickle.channel(wire), out)));
    }
  }

  private static List<TensorCopy> read(ReadableByteChannel channel) throws IOException {
    StreamReader reader = StreamReader.wrap(channel, Limits.defaults());
    List<TensorCopy> tensors = new ArrayList<>();
    for (TensorDescriptor tensor = reader.next(); tensor != null; tensor = reader.next()) {
      List<OpaqueBytes> buffers = new ArrayList<>();
      while (buffers.size() < tensor.buffers().size()) {
        buffers.add(TensorCopy.drain(reader.nextBuffer()));
      }
      tensors.add(new TensorCopy(tensor, buffers));
    }
    return tensors;
  }

  private static byte[] write(List<TensorCopy> tensors) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    StreamWriter writer = StreamWriter.wrap(Channels.newChannel(out));
    for (TensorCopy tensor : tensors) {
      writer.write(tensor.descriptor(), tensor.sources());
    }
    writer.finish();
    return out.toByteArray();
  }
}
