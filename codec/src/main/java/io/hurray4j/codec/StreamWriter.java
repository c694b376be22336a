package io.hurray4j.codec;

import io.hurray4j.codec.internal.container.TensorOutput;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.List;

/**
 * Writes a Hurray stream. For one thread at a time. Nothing is buffered; after a failure that wrote
 * part of a tensor, or broke a composite, every call throws.
 */
public final class StreamWriter {
  private final TensorOutput out;

  private StreamWriter(TensorOutput out) {
    this.out = out;
  }

  /** Writes to a blocking channel, which the caller closes after {@link #finish()}. */
  public static StreamWriter wrap(WritableByteChannel channel) {
    return new StreamWriter(new TensorOutput(channel));
  }

  /**
   * Writes a tensor, with one source of just the declared size for each handle. Each is read once,
   * in order. A composite's head is followed by its members.
   *
   * @throws FormatException if it does not fit the composite that it is a member of
   */
  public void write(TensorDescriptor descriptor, List<? extends ByteSource> buffers)
      throws IOException {
    out.write(descriptor, buffers, 1);
  }

  /**
   * Ends the stream.
   *
   * @throws FormatException if a composite still lacks members
   */
  public void finish() {
    out.finish();
  }
}
