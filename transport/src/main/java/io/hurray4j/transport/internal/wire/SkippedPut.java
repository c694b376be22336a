package io.hurray4j.transport.internal.wire;

import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import io.hurray4j.codec.internal.descriptor.LayoutTags;
import io.netty.buffer.ByteBuf;

/**
 * Finds out whether a put that cannot be decoded is a composite's head. The members of one follow
 * as puts, and must not be taken for tensors of their own.
 */
final class SkippedPut {
  private final int streamId;
  private long position;
  private long keyBytes;

  SkippedPut(int streamId) {
    this.streamId = streamId;
  }

  int streamId() {
    return streamId;
  }

  /** Looks at the payload's next bytes, and returns whether they have the layout tag of a head. */
  boolean showsHead(ByteBuf in, int index, int length) {
    for (int i = 0; i < length && position + i < Integer.BYTES; i++) {
      keyBytes |= (long) in.getUnsignedByte(index + i) << (Byte.SIZE * (position + i));
    }
    long tag = 2 * Integer.BYTES + keyBytes + DescriptorHeader.LAYOUT - position;
    position += length;
    return tag >= 0 && tag < length && in.getByte(index + (int) tag) == LayoutTags.COMPOSITE;
  }
}
