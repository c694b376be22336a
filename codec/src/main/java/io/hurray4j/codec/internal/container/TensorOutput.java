package io.hurray4j.codec.internal.container;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.List;

/** Writes descriptors and buffers to a channel, counts the bytes, and validates composites. */
public final class TensorOutput {
  private static final int CHUNK_BYTES = 256 << 10;
  private static final ByteBuffer ZEROS = ByteBuffer.allocate(4096).asReadOnlyBuffer();

  private final WritableByteChannel channel;
  private final CompositeRules composites = CompositeRules.forWriter();
  private final ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
  private long position;
  private boolean usable = true;

  public TensorOutput(WritableByteChannel channel) {
    this.channel = channel;
  }

  long position() {
    return position;
  }

  /** Writes a descriptor, then each buffer at the next multiple of {@code alignment}. */
  public void write(TensorDescriptor descriptor, List<? extends ByteSource> buffers, int alignment)
      throws IOException {
    List<Long> declared = descriptor.buffers().stream().map(BufferHandle::byteSize).toList();
    List<Long> found = buffers.stream().map(ByteSource::size).toList();
    if (!declared.equals(found)) {
      throw new IllegalArgumentException(
          "the buffers have "
              + found
              + " bytes; the descriptor declares "
              + declared.stream().map(Long::toUnsignedString).toList());
    }
    begin();
    composites.add(descriptor, position);
    write(descriptor.encode());
    for (ByteSource buffer : buffers) {
      padTo(alignment);
      for (long at = 0; at < buffer.size(); at += CHUNK_BYTES) {
        buffer.read(at, chunk.clear().limit((int) Math.min(CHUNK_BYTES, buffer.size() - at)));
        write(chunk.rewind());
      }
    }
    usable = true;
  }

  /** Ends the tensors. */
  public void finish() {
    begin();
    composites.end(position);
  }

  // Until the step has succeeded, the output counts as broken.
  private void begin() {
    if (!usable) {
      throw new IllegalStateException("the writer has finished, or has failed");
    }
    usable = false;
  }

  void padTo(int alignment) throws IOException {
    long end = Unsigned.alignUp(position, alignment);
    while (position < end) {
      write(ZEROS.slice(0, (int) Math.min(ZEROS.capacity(), end - position)));
    }
  }

  void write(byte[] bytes) throws IOException {
    write(ByteBuffer.wrap(bytes));
  }

  private void write(ByteBuffer bytes) throws IOException {
    boolean was = usable;
    usable = false;
    while (bytes.hasRemaining()) {
      position += channel.write(bytes);
    }
    usable = was;
  }
}
