package io.hurray4j.cli.files;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.TensorDescriptor;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tensors of an input, one at a time, in the order they were written. */
public interface TensorInput {
  /** More bytes than the largest buffer table has. */
  int PAST_ANY_TABLE = 4096;

  /** A tensor, and its name if its format has names. */
  record Item(@Nullable String name, TensorDescriptor descriptor) {}

  /** Opens an input that has tensors. Only a stream is read from a pipe as it comes. */
  static TensorInput open(Input input, InputFormat kind) throws IOException {
    return kind == InputFormat.STREAM || kind == InputFormat.DESCRIPTOR
        ? ofStream(input)
        : StoredTensors.read(input, kind).inOrder();
  }

  private static TensorInput ofStream(Input input) throws IOException {
    ReadableByteChannel bytes =
        input.regularSize() > 0 ? input.source().newChannel() : input.channel();
    StreamReader stream = StreamReader.wrap(bytes, Limits.defaults());
    return new TensorInput() {
      @Override
      public @Nullable Item next() throws IOException {
        TensorDescriptor descriptor = stream.next();
        return descriptor == null ? null : new Item(null, descriptor);
      }

      @Override
      public ReadableByteChannel nextBuffer() throws IOException {
        return stream.nextBuffer();
      }
    };
  }

  /** Returns the next tensor, or null after the last. */
  @Nullable Item next() throws IOException;

  /** Returns the next buffer of the tensor that {@link #next} gave. */
  ReadableByteChannel nextBuffer() throws IOException;

  default Map<String, MetadataValue> metadata() {
    return Map.of();
  }
}
