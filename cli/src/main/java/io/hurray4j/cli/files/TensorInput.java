package io.hurray4j.cli.files;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.util.Collections;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Iterates over the tensors of an input in the order they were written, without holding them. */
public interface TensorInput {
  /** More bytes than the largest buffer table has. */
  int PAST_ANY_TABLE = 4096;

  /** A tensor, and its name if its format has names. */
  record Item(@Nullable String name, TensorDescriptor descriptor) {}

  /** Opens an input that has tensors. Only a stream is read from a pipe as it comes. */
  static TensorInput open(Input input, InputFormat format) throws IOException {
    return format.isStream() ? ofStream(input) : of(input.wholeTensorFile(format));
  }

  /** Returns the tensors of {@code file} one at a time. */
  static TensorInput of(TensorFile file) {
    Iterator<TensorFile.Item> rest = file.tensors().iterator();
    return new TensorInput() {
      private Iterator<ByteSource> buffers = Collections.emptyIterator();

      @Override
      public @Nullable Item next() {
        if (!rest.hasNext()) {
          return null;
        }
        TensorFile.Item tensor = rest.next();
        buffers = tensor.buffers().iterator();
        return new Item(tensor.name(), tensor.descriptor());
      }

      @Override
      public ReadableByteChannel nextBuffer() {
        return buffers.next().newChannel();
      }

      @Override
      public ByteSource nextSource() {
        return buffers.next();
      }
    };
  }

  private static TensorInput ofStream(Input input) throws IOException {
    ReadableByteChannel bytes =
        input.regularSize() > 0 ? input.source().newChannel() : input.channel();
    StreamReader stream = StreamReader.wrap(bytes, Limits.defaults());
    return new TensorInput() {
      private Iterator<BufferHandle> handles = Collections.emptyIterator();
      private long end;

      @Override
      public @Nullable Item next() throws IOException {
        TensorDescriptor descriptor = stream.next();
        if (descriptor == null) {
          return null;
        }
        handles.forEachRemaining(skipped -> end += skipped.byteSize());
        handles = descriptor.buffers().iterator();
        end += descriptor.encodedLength();
        return new Item(null, descriptor);
      }

      @Override
      public @Nullable ByteSource nextSource() throws IOException {
        if (input.regularSize() == 0) {
          return null;
        }
        long size = handles.next().byteSize();
        end += size;
        return input.source().slice(end - size, size);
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

  /**
   * Returns that buffer instead for reading at any position and time, from any thread; or null if
   * it comes from a pipe. A stream must have been read to its end once, and found whole.
   */
  @Nullable ByteSource nextSource() throws IOException;
}
