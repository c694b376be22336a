package io.hurray4j.transport.internal.receive;

import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import io.hurray4j.codec.internal.descriptor.LayoutTags;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.validator.Validator;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Validates the descriptors that arrive. One that is byte for byte the last one is not read again.
 */
public final class DescriptorCheck {
  private final Validator validator;
  private final ConnectionMemory room;
  private byte[] lastBytes = {};
  private @Nullable TensorDescriptor last;
  private long lastPayloadBytes;

  public DescriptorCheck(Validator validator, ConnectionMemory room) {
    this.validator = validator;
    this.room = room;
  }

  /** Returns whether these bytes claim to be a composite's head, valid or not. */
  static boolean mayBeHead(byte[] bytes) {
    return bytes.length > DescriptorHeader.LAYOUT
        && bytes[DescriptorHeader.LAYOUT] == LayoutTags.COMPOSITE;
  }

  /** Returns a descriptor that is valid and served, and whose buffers add up to the total. */
  TensorDescriptor check(byte[] bytes, long totalBytes) throws Refusal {
    if (last == null || !Arrays.equals(bytes, lastBytes)) {
      last = validate(bytes);
      lastBytes = bytes;
      lastPayloadBytes = Composites.payloadBytes(last);
    }
    if (totalBytes < 0 || totalBytes != lastPayloadBytes) {
      requireSum(last, totalBytes);
    }
    if (Unsigned.less(room.memory().limitBytes(), totalBytes)) {
      throw Refusal.of(room.memory().noRoom(totalBytes));
    }
    return last;
  }

  private TensorDescriptor validate(byte[] bytes) throws Refusal {
    TensorDescriptor descriptor;
    try {
      descriptor = validator.decodeDescriptor(ByteBuffer.wrap(bytes));
    } catch (FormatException e) {
      throw new Refusal(e.finding());
    }
    if (descriptor.encodedLength() != bytes.length) {
      throw new Refusal(
          Rule.MESSAGE_MALFORMED,
          "the descriptor is given "
              + bytes.length
              + " bytes and declares "
              + descriptor.encodedLength());
    }
    room.requireServed(descriptor);
    return descriptor;
  }

  private static void requireSum(TensorDescriptor descriptor, long totalBytes) throws Refusal {
    BigInteger sum =
        descriptor.buffers().stream()
            .map(handle -> Unsigned.big(handle.byteSize()))
            .reduce(BigInteger.ZERO, BigInteger::add);
    if (!sum.equals(Unsigned.big(totalBytes))) {
      throw new Refusal(
          Rule.DATA_LENGTH_MISMATCH,
          "the total is " + Unsigned.text(totalBytes) + "; the buffers add up to " + sum);
    }
  }
}
