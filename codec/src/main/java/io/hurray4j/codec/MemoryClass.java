package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.handle.HandleTags;
import java.util.Locale;

/** Who can reach a buffer without a copy: byte 14 of its handle. Immutable, equal by value. */
public sealed interface MemoryClass {
  /** Only the tagged device. */
  MemoryClass STANDARD = Named.STANDARD;

  /** The host, and the device over its interconnect, with no coherency between them. */
  MemoryClass HOST_PINNED = Named.HOST_PINNED;

  /** The host and the device, kept coherent by the hardware. */
  MemoryClass UNIFIED = Named.UNIFIED;

  /** The device and its peer accelerators, but not the host. */
  MemoryClass PEER = Named.PEER;

  /**
   * Returns the class for a wire byte, signed or unsigned. Allocates nothing.
   *
   * @throws FormatException if the byte is reserved (0x04 to 0xEF) or invalid (0xFF)
   */
  static MemoryClass fromByte(int tag) {
    return HandleTags.CLASSES.require(tag);
  }

  /** Returns the wire byte, from 0 to 255. */
  int toByte();

  /** Returns whether the tag means something only by agreement between the two sides. */
  boolean isPrivate();

  /** The classes that the specification names. */
  enum Named implements MemoryClass {
    STANDARD(0x00),
    HOST_PINNED(0x01),
    UNIFIED(0x02),
    PEER(0x03);

    private final int tag;

    Named(int tag) {
      this.tag = tag;
    }

    @Override
    public int toByte() {
      return tag;
    }

    @Override
    public boolean isPrivate() {
      return false;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A class from the private range, 0xF0 to 0xFE. Only a private device may have one. */
  record Private(int toByte) implements MemoryClass {
    public Private {
      TagSpace.requirePrivate(toByte);
    }

    @Override
    public boolean isPrivate() {
      return true;
    }

    @Override
    public String toString() {
      return TagSpace.privateName(toByte);
    }
  }
}
