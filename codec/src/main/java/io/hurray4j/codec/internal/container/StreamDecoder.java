package io.hurray4j.codec.internal.container;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.CountingSink;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.SourceChannel;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.codec.internal.descriptor.DecodedDescriptor;
import io.hurray4j.codec.internal.descriptor.DescriptorDecoder;
import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ReadableByteChannel;
import java.util.Arrays;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * Walks a stream: a descriptor, then its buffers in table order, with no padding and no end mark.
 * It goes on past a bad descriptor if that still says how much data follows.
 */
public final class StreamDecoder {
  private static final int SKIP_BYTES = 64 << 10;

  private final ReadableByteChannel channel;
  private final Limits limits;
  private final ContentSink sink;
  private final CompositeRules composites;
  private @Nullable ByteBuffer scratch;
  private @Nullable DecodedDescriptor descriptor;
  private long position;
  private boolean ended;

  // The buffers of the current tensor: their sizes, the one being read, and what is left of it.
  private long[] sizes = {};
  private int buffer = -1;
  private long left;
  private long buffersBegun;

  public StreamDecoder(ReadableByteChannel channel, Limits limits, ContentSink sink) {
    this.channel = channel;
    this.limits = limits;
    this.sink = sink;
    this.composites = new CompositeRules(limits, sink);
  }

  /** Returns the descriptor that {@link #advance} read, or null if it had an error. */
  public @Nullable TensorDescriptor descriptor() {
    return descriptor;
  }

  /** Moves to the next tensor. Returns false at the end, or where nothing more can be located. */
  public boolean advance() throws IOException {
    skipRest();
    while (!ended && buffer + 1 < sizes.length) {
      beginBuffer();
      skipRest();
    }
    ended = ended || !readDescriptor();
    return !ended;
  }

  private boolean readDescriptor() throws IOException {
    long start = position;
    FindingSink local = new CountingSink(sink, start);
    byte[] bytes = new byte[DescriptorHeader.PREFIX_BYTES];
    int found = readFully(ByteBuffer.wrap(bytes));
    if (found == 0) {
      composites.end(position);
      return false;
    }
    int length = DescriptorHeader.length(Arrays.copyOf(bytes, found), limits, local);
    if (length < 0) {
      return false;
    }
    // The array grows with what has arrived, and not with what was declared.
    while (found == bytes.length && found < length) {
      bytes = Arrays.copyOf(bytes, (int) Math.min(length, 2L * found + 1024));
      found += readFully(ByteBuffer.wrap(bytes, found, bytes.length - found));
    }
    if (found < length) {
      local.report(DescriptorHeader.truncated(Integer.toString(length), found));
      return false;
    }
    DescriptorDecoder.Outcome outcome = DescriptorDecoder.decodeWhole(bytes, local);
    long[] declared = outcome.bufferSizes();
    if (declared == null) {
      return false;
    }
    descriptor = outcome.descriptor();
    sizes = declared;
    buffer = -1;
    composites.add(outcome, start);
    return !(channel instanceof SourceChannel source) || locateBuffers(source.remaining());
  }

  /** Checks the declared sizes against an input whose size is known, before anyone acts on them. */
  private boolean locateBuffers(long remaining) throws IOException {
    long[] offsets = new long[sizes.length];
    long used = 0;
    for (int i = 0; i < sizes.length; i++) {
      if (!Unsigned.fits(used, sizes[i], remaining)) {
        truncated(i, remaining - used, position + remaining);
        return false;
      }
      offsets[i] = position + used;
      used += sizes[i];
    }
    if (descriptor != null) {
      sink.onTensor(descriptor, offsets);
    }
    return true;
  }

  public ReadableByteChannel nextBuffer() throws IOException {
    if (ended || buffer + 1 >= sizes.length) {
      throw new NoSuchElementException("the tensor has no more buffers");
    }
    skipRest();
    beginBuffer();
    long mine = buffersBegun;
    return new ReadableByteChannel() {
      private boolean closed;

      @Override
      public int read(ByteBuffer target) throws IOException {
        if (!isOpen()) {
          throw new ClosedChannelException();
        }
        return readBuffer(target);
      }

      @Override
      public boolean isOpen() {
        return !closed && buffersBegun == mine && buffer >= 0;
      }

      @Override
      public void close() {
        closed = true;
      }
    };
  }

  private void beginBuffer() {
    left = sizes[++buffer];
    buffersBegun++;
  }

  private int readBuffer(ByteBuffer target) throws IOException {
    if (left == 0) {
      return -1;
    }
    int length = Unsigned.less(left, target.remaining()) ? (int) left : target.remaining();
    int read = channel.read(target.slice(target.position(), length));
    if (read < 0) {
      truncated(buffer, sizes[buffer] - left, position);
      ended = true;
      return -1;
    }
    target.position(target.position() + read);
    position += read;
    left -= read;
    return read;
  }

  private void skipRest() throws IOException {
    if (channel instanceof SourceChannel source) {
      source.skip(left);
      position += left;
      left = 0;
    }
    while (left != 0 && !ended) {
      if (scratch == null) {
        scratch = ByteBuffer.allocate(SKIP_BYTES);
      }
      readBuffer(scratch.clear());
    }
  }

  private int readFully(ByteBuffer target) throws IOException {
    int start = target.position();
    while (target.hasRemaining() && channel.read(target) >= 0) {}
    position += target.position() - start;
    return target.position() - start;
  }

  private void truncated(int index, long found, long offset) {
    sink.report(
        Rule.BUFFER_TRUNCATED,
        offset,
        "buffer " + index + " needs " + Unsigned.text(sizes[index]) + " bytes; found " + found);
  }
}
