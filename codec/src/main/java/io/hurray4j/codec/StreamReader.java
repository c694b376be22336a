package io.hurray4j.codec;

import io.hurray4j.codec.internal.container.ContentSink;
import io.hurray4j.codec.internal.container.StreamDecoder;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * Reads a Hurray stream, each descriptor followed by its buffers, in constant memory and never past
 * the tensor it is on. For one thread at a time; calls block as the channel does.
 *
 * <pre>{@code
 * StreamReader reader = StreamReader.wrap(channel, Limits.defaults());
 * for (TensorDescriptor tensor = reader.next(); tensor != null; tensor = reader.next()) {
 *   for (BufferHandle handle : tensor.buffers()) {
 *     consume(handle, reader.nextBuffer());
 *   }
 * }
 * }</pre>
 *
 * <p>Bad bytes raise a {@link FormatException} with an offset from the start of the stream, and end
 * the reading. The members of a composite follow its head, and it is whole only once the last has
 * been returned.
 */
public final class StreamReader {
  private final StreamDecoder decoder;
  private boolean failed;

  private StreamReader(StreamDecoder decoder) {
    this.decoder = decoder;
  }

  /** Reads from a blocking channel, which the caller closes. */
  public static StreamReader wrap(ReadableByteChannel channel, Limits limits) {
    return new StreamReader(new StreamDecoder(channel, limits, ContentSink.STRICT));
  }

  /** Returns the next descriptor, skipping buffers that were not read; or null at the end. */
  public @Nullable TensorDescriptor next() throws IOException {
    if (failed) {
      throw new IllegalStateException("the stream has failed");
    }
    failed = true;
    TensorDescriptor descriptor = decoder.advance() ? decoder.descriptor() : null;
    failed = false;
    return descriptor;
  }

  /**
   * Returns the bytes of the tensor's next buffer. They can be read until this reader moves on.
   *
   * @throws NoSuchElementException if the tensor has no more
   */
  public ReadableByteChannel nextBuffer() throws IOException {
    return decoder.nextBuffer();
  }
}
