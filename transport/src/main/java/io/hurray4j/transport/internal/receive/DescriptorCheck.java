package io.hurray4j.transport.internal.receive;

import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import io.hurray4j.codec.internal.descriptor.LayoutTags;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.RecentCache;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.validator.Validator;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Validates the descriptors that arrive. One that came lately, byte for byte, is not read again.
 */
public final class DescriptorCheck {
  @SuppressWarnings("ArrayRecordComponent") // It is never changed, and is compared by hand.
  private record Known(byte[] wire, TensorDescriptor descriptor, long payloadBytes) {}

  private final Validator validator;
  private final ConnectionMemory memory;
  private final RecentCache<Known> recent = new RecentCache<>();

  DescriptorCheck(Validator validator, ConnectionMemory memory) {
    this.validator = validator;
    this.memory = memory;
  }

  /** Returns whether these bytes claim to be a composite's head, valid or not. */
  public static boolean mayBeHead(byte[] bytes) {
    return bytes.length > DescriptorHeader.LAYOUT
        && bytes[DescriptorHeader.LAYOUT] == LayoutTags.COMPOSITE;
  }

  /** Returns a descriptor that is valid and served, and whose buffers add up to the total. */
  TensorDescriptor check(byte[] wire, long totalBytes) throws Refusal {
    Known known = recent.find(earlier -> Arrays.equals(earlier.wire, wire));
    if (known == null) {
      TensorDescriptor descriptor = validate(wire);
      memory.requireServed(descriptor);
      known = new Known(wire, descriptor, Composites.payloadBytes(descriptor));
      if (wire.length <= RecentCache.LARGEST_DESCRIPTOR_BYTES) {
        recent.add(known);
      }
    }
    if (totalBytes < 0 || totalBytes != known.payloadBytes) {
      requireSum(known.descriptor, totalBytes);
    }
    memory.requireWithinLimit(totalBytes);
    return known.descriptor;
  }

  private TensorDescriptor validate(byte[] wire) throws Refusal {
    TensorDescriptor descriptor;
    try {
      descriptor = validator.decodeDescriptor(ByteBuffer.wrap(wire));
    } catch (FormatException e) {
      throw new Refusal(e.finding());
    }
    if (descriptor.encodedLength() != wire.length) {
      throw new Refusal(
          Rule.MESSAGE_MALFORMED,
          "the descriptor is given "
              + wire.length
              + " bytes and declares "
              + descriptor.encodedLength());
    }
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
