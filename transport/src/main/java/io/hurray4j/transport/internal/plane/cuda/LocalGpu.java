package io.hurray4j.transport.internal.plane.cuda;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The CUDA device on which one connection lends and borrows memory.
 *
 * @param uuid its 16 bytes, by which the two processes agree on a device however they number it
 */
public record LocalGpu(DeviceSharing memory, ByteString uuid) {
  private static final long PROCESS_ID = new SecureRandom().nextLong() | 1;

  /** Returns the runtime's CUDA context as a peer can share it, or null if it has none that can. */
  public static @Nullable LocalGpu of(DeviceRuntime runtime) {
    DeviceContext context = runtime.context(DeviceTag.CUDA).orElse(null);
    if (context == null || DeviceSharing.whyCannotShare(context) != null) {
      return null;
    }
    UUID id = context.device().uuid().orElseThrow();
    ByteBuffer bytes = ByteBuffer.allocate(2 * Long.BYTES);
    bytes.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
    return new LocalGpu(DeviceSharing.on(context), ByteString.copyFrom(bytes.flip()));
  }

  static String describe(ByteString uuid) {
    ByteBuffer bytes = uuid.asReadOnlyByteBuffer();
    return uuid.size() == 2 * Long.BYTES
        ? "GPU " + new UUID(bytes.getLong(), bytes.getLong())
        : "no GPU";
  }

  /** Says in an attach where we can open memory. */
  public void advertise(Envelope.Builder attach) {
    attach.setDeviceUuid(uuid).setProcessId(PROCESS_ID);
  }

  /** Returns why the peer that sent {@code attach} cannot open our memory, or null if it can. */
  @Nullable String whyCannotOpen(Envelope attach) {
    if (attach.getProcessId() == PROCESS_ID) {
      return "the peer is in this process, which cannot open its own CUDA IPC handles";
    }
    return attach.getDeviceUuid().equals(uuid)
        ? null
        : "the memory is on "
            + describe(uuid)
            + ", and the peer opens memory on "
            + describe(attach.getDeviceUuid());
  }
}
