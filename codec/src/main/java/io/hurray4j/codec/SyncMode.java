package io.hurray4j.codec;

import io.hurray4j.codec.internal.handle.HandleTags;
import java.util.Locale;

/** How a consumer's first access is ordered after the producer's writes: byte 13 of a handle. */
public enum SyncMode {
  /** The writes had finished before the handoff. */
  PRODUCER_SYNCED(0x00),
  /** The consumer waits on an event that the producer recorded. */
  EVENT(0x01),
  /** The producer ordered its writes before a stream that the consumer named. */
  CONSUMER_STREAM(0x02);

  private final int tag;

  SyncMode(int tag) {
    this.tag = tag;
  }

  /**
   * Returns the mode for a wire byte, signed or unsigned.
   *
   * @throws FormatException if the byte is reserved (0x03 to 0xFE) or invalid (0xFF)
   */
  public static SyncMode fromByte(int tag) {
    return HandleTags.SYNC_MODES.require(tag);
  }

  /** Returns the wire byte. */
  public int toByte() {
    return tag;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
