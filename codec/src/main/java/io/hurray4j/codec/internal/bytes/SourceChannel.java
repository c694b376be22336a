package io.hurray4j.codec.internal.bytes;

import io.hurray4j.codec.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ReadableByteChannel;

/**
 * Adapts a {@code ByteSource} to a channel. It knows its size, so a stream reader can skip buffers
 * without reading them.
 */
public final class SourceChannel implements ReadableByteChannel {
  private final ByteSource source;
  private long position;
  private boolean open = true;

  public SourceChannel(ByteSource source) {
    this.source = source;
  }

  public long remaining() {
    return source.size() - position;
  }

  public void skip(long length) {
    position += length;
  }

  @Override
  public int read(ByteBuffer target) throws IOException {
    if (!open) {
      throw new ClosedChannelException();
    }
    if (remaining() == 0) {
      return -1;
    }
    int length = (int) Math.min(target.remaining(), remaining());
    source.read(position, target.slice(target.position(), length));
    target.position(target.position() + length);
    position += length;
    return length;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public void close() {
    open = false;
  }
}
