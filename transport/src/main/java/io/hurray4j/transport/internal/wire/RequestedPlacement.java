package io.hurray4j.transport.internal.wire;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the receiver wants a tensor.
 *
 * @param device where a request wants it; null for a put, which stays where it is
 * @param layouts the tags that a request prefers
 */
public record RequestedPlacement(
    @Nullable DeviceTag device, long minAlignment, List<Integer> layouts) {
  public static final RequestedPlacement AS_IT_IS = new RequestedPlacement(null, 1, List.of());

  private static final long KNOWN_FLAGS = 0b11;

  /**
   * Returns what a request asks for. Its flags permit transcoding and shards, which we never do.
   */
  public static RequestedPlacement of(Message.Request request) throws Refusal {
    if (Long.bitCount(request.minAlignment()) != 1) {
      throw new Refusal(
          Rule.ALIGNMENT_NOT_POWER_OF_TWO, "the alignment asked for is " + request.minAlignment());
    }
    if ((request.flags() & ~KNOWN_FLAGS) != 0) {
      throw new Refusal(
          Rule.RESERVED_FLAG_SET,
          "the request's flags are " + Text.hex(request.flags()) + "; bits 2 to 31 must be 0");
    }
    return of(request.device(), request.minAlignment(), request.layouts());
  }

  /** Returns a placement on the device with this tag byte, which has not been checked. */
  public static RequestedPlacement of(int device, long minAlignment, List<Integer> layouts)
      throws Refusal {
    if (device >>> Byte.SIZE != 0) {
      throw MessageCodec.malformed(MessageCodec.ENVELOPE, "the device tag does not fit a byte");
    }
    try {
      return new RequestedPlacement(
          DeviceTag.fromByte(device), minAlignment, layouts.stream().distinct().toList());
    } catch (FormatException e) {
      throw new Refusal(e.rule(), e.finding().message());
    }
  }

  public boolean isRequest() {
    return device != null;
  }

  /** Returns whether a buffer with this handle is on the wanted device already. */
  public boolean isMetBy(BufferHandle handle) {
    return device == null || device.equals(handle.deviceTag());
  }
}
