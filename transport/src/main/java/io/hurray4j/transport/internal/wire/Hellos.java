package io.hurray4j.transport.internal.wire;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.descriptor.LayoutTags;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.transport.TransportOptions;
import java.util.List;
import java.util.stream.IntStream;

/** What our hello says, and what we need of the peer's. */
public final class Hellos {
  static final int VERSION = 1;

  private static final long RDMA = 1 << 2;
  private static final long GPU_DIRECT = 1 << 3;
  private static final long KNOWN_CAPABILITIES = (1 << 4) - 1;

  private static final List<Integer> LAYOUTS = layouts(false);
  private static final List<Integer> LAYOUTS_WITH_PRIVATE = layouts(true);

  private Hellos() {}

  private static List<Integer> layouts(boolean withPrivate) {
    return IntStream.rangeClosed(LayoutTags.ROW_MAJOR, 0xFF)
        .filter(
            tag ->
                tag <= LayoutTags.COMPOSITE
                    || tag == LayoutTags.HILBERT
                    || (withPrivate && TagSpace.isPrivate(tag)))
        .boxed()
        .toList();
  }

  /** Returns our hello. It claims no optional capability. */
  public static Message.Hello ours(int streamId, boolean fromClient, TransportOptions options) {
    DeviceRuntime runtime = options.runtime();
    List<Integer> classes =
        runtime.deviceTags().stream()
            .flatMap(device -> runtime.memoryClasses(device).stream())
            .map(MemoryClass::toByte)
            .distinct()
            .toList();
    List<Integer> devices = runtime.deviceTags().stream().map(DeviceTag::toByte).toList();
    return new Message.Hello(
        streamId,
        fromClient,
        VERSION,
        options.limits().maxMessageBytes(),
        0,
        options.privateTags() ? LAYOUTS_WITH_PRIVATE : LAYOUTS,
        devices,
        classes);
  }

  /** A newer client is answered in our version; a server may not be newer than its client. */
  public static void check(Message.Hello hello) throws Refusal {
    if (hello.version() < VERSION || (!hello.fromClient() && hello.version() > VERSION)) {
      throw new Refusal(
          Rule.PROTOCOL_VERSION_MISMATCH,
          "the version is " + hello.version() + "; we speak " + VERSION);
    }
    long capabilities = hello.capabilities();
    boolean reserved = hello.version() == VERSION && (capabilities & ~KNOWN_CAPABILITIES) != 0;
    if (reserved || (capabilities & (RDMA | GPU_DIRECT)) == GPU_DIRECT) {
      throw new Refusal(
          Rule.CAPABILITY_FLAGS_INVALID,
          "the flags are "
              + Text.hex(capabilities)
              + "; bits 4 to 63 must be 0, and bit 3 needs bit 2");
    }
    if (hello.maxMessageBytes() < Limits.MIN_MESSAGE_BYTES) {
      throw new Refusal(
          Rule.MESSAGE_LIMIT_TOO_SMALL,
          "the message limit is "
              + hello.maxMessageBytes()
              + "; we need "
              + Limits.MIN_MESSAGE_BYTES);
    }
  }
}
