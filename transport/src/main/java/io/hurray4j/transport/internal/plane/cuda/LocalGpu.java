package io.hurray4j.transport.internal.plane.cuda;

import static java.util.stream.Collectors.joining;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The CUDA device on which a connection lends and borrows memory.
 *
 * @param uuid its 16 bytes, by which the two processes agree on a device however they number it
 */
public record LocalGpu(DeviceContext context, ByteString uuid) {
  private static final int UUID_BYTES = 16;
  private static final int MOST_NAMED = 8;

  /** Returns the runtime's CUDA device, or null if it has none that can share memory. */
  public static @Nullable LocalGpu of(DeviceRuntime runtime) {
    DeviceContext context = runtime.context(DeviceTag.CUDA).orElse(null);
    if (context == null || DeviceSharing.whyCannotShare(context) != null) {
      return null;
    }
    UUID id = context.device().uuid().orElseThrow();
    ByteBuffer bytes = ByteBuffer.allocate(UUID_BYTES);
    bytes.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
    return new LocalGpu(DeviceSharing.rootOf(context), ByteString.copyFrom(bytes.flip()));
  }

  /** Says in an attach that we map GPU segments, and where. */
  public void advertise(Envelope.Builder attach) {
    attach.setGpuSegments(true).addGpuUuids(uuid);
  }

  /** Returns why the peer that sent {@code attach} cannot map our memory, or null if it may. */
  @Nullable String whyCannotMap(Envelope attach) {
    if (!attach.getGpuSegments()) {
      return attach.getDeviceUuid().isEmpty()
          ? "the peer maps no GPU memory"
          : "the peer knows only CUDA's legacy IPC, which is not safe to use; upgrade it";
    }
    List<ByteString> theirs = attach.getGpuUuidsList();
    return theirs.isEmpty() || theirs.contains(uuid)
        ? null
        : mismatch(uuid, "the peer maps", theirs);
  }

  static String mismatch(ByteString memory, String whoMaps, List<ByteString> devices) {
    return "the memory is on "
        + describe(memory)
        + ", and "
        + whoMaps
        + " memory on "
        + devices.stream().limit(MOST_NAMED).map(LocalGpu::describe).collect(joining(", "));
  }

  private static String describe(ByteString uuid) {
    ByteBuffer bytes = uuid.asReadOnlyByteBuffer();
    return uuid.size() == UUID_BYTES
        ? "GPU " + new UUID(bytes.getLong(), bytes.getLong())
        : "no GPU";
  }
}
