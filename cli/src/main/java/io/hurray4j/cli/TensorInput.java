package io.hurray4j.cli;

import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.TensorDescriptor;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tensors of a descriptor, a stream or a file, in the order they were written. */
interface TensorInput {
  /** More bytes than the largest buffer table has. */
  int PAST_ANY_TABLE = 4096;

  /** A tensor, and its name if it comes from a file. */
  record Item(@Nullable String name, TensorDescriptor descriptor) {}

  static TensorInput ofFile(Input input) throws IOException {
    HurrayFile file = HurrayFile.open(input.source(), Limits.defaults());
    return new TensorInput() {
      private int tensor = -1;
      private int buffer;

      @Override
      public @Nullable Item next() {
        buffer = 0;
        if (++tensor >= file.entries().size()) {
          return null;
        }
        HurrayFile.Entry entry = file.entries().get(tensor);
        return new Item(entry.name(), entry.descriptor());
      }

      @Override
      public ReadableByteChannel nextBuffer() {
        return file.buffer(file.entries().get(tensor), buffer++).newChannel();
      }

      @Override
      public Map<String, MetadataValue> metadata() {
        return file.metadata();
      }
    };
  }

  static TensorInput ofStream(Input input) throws IOException {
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
