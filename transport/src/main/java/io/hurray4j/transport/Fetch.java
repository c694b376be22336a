package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Layout;
import io.hurray4j.runtime.AccessPolicy;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a client asks a server for. Immutable; start from {@link #of}. A reply that does not meet it
 * fails the transfer: nothing is quietly put on another device, or in another layout.
 *
 * @param key the tensor's name
 * @param deviceTag where the buffers are to be
 * @param minAlignment a power of two that divides each buffer's address
 * @param layoutTags the acceptable layouts, the best first; if empty, any
 * @param policy whether the bytes may be copied on the way
 */
public record Fetch(
    String key,
    DeviceTag deviceTag,
    long minAlignment,
    List<Integer> layoutTags,
    AccessPolicy policy) {
  public Fetch {
    requireNonNull(key);
    requireNonNull(deviceTag);
    requireNonNull(policy);
    layoutTags = List.copyOf(layoutTags);
    if (Long.bitCount(minAlignment) != 1 || minAlignment >>> Integer.SIZE != 0) {
      throw new IllegalArgumentException(
          "the alignment is " + minAlignment + "; it must be a power of two below 2^32");
    }
    if (layoutTags.size() > 0xFF || layoutTags.stream().anyMatch(tag -> tag < 1 || tag > 0xFE)) {
      throw new IllegalArgumentException(
          "the layout tags are " + layoutTags + "; each must be from 1 to 254, and 255 at most");
    }
  }

  /** Asks for {@code key} in host memory, in any layout, copied if it has to be. */
  public static Fetch of(String key) {
    return new Fetch(
        key, DeviceTag.CPU, BufferHandle.MIN_ALIGNMENT, List.of(), AccessPolicy.ALLOW_COPY);
  }

  /** Returns this with another {@link #deviceTag()}. */
  public Fetch withDeviceTag(DeviceTag deviceTag) {
    return new Fetch(key, deviceTag, minAlignment, layoutTags, policy);
  }

  /** Returns this with another {@link #minAlignment()}. */
  public Fetch withMinAlignment(long minAlignment) {
    return new Fetch(key, deviceTag, minAlignment, layoutTags, policy);
  }

  /** Returns this for the kinds of {@code layouts} alone. Their parameters are not compared. */
  public Fetch withLayouts(Layout... layouts) {
    List<Integer> tags = Stream.of(layouts).map(Layout::toByte).toList();
    return new Fetch(key, deviceTag, minAlignment, tags, policy);
  }

  /** Returns this with another {@link #policy()}. */
  public Fetch withPolicy(AccessPolicy policy) {
    return new Fetch(key, deviceTag, minAlignment, layoutTags, policy);
  }
}
