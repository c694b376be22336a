package io.hurray4j.transport.internal.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.interop.PeerPool;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.plane.cuda.CudaPlane;
import io.hurray4j.transport.internal.plane.cuda.LocalGpu;
import io.hurray4j.transport.internal.plane.segment.SegmentChannel;
import io.hurray4j.transport.internal.plane.shm.SharedMemoryPlane;
import io.hurray4j.transport.internal.plane.socket.SocketPlane;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.ByteString;
import io.hurray4j.transport.internal.ring.RingLink;
import io.hurray4j.transport.internal.ring.SharedRings;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.unix.SideChannelSource;
import io.hurray4j.transport.internal.wire.Hellos;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The hellos and the attach. It builds the connection's planes from what the two ends agree. */
final class Handshake {
  private static final class Tokens {
    static final SecureRandom RANDOM = new SecureRandom();
  }

  private final Connection connection;
  private final SideChannelSource sideChannels;
  private final boolean isClient;
  private @Nullable Planes planes;

  /** A client's side channel, until the server has answered the attach. */
  private @Nullable SideChannel offered;

  private @Nullable LocalGpu gpu;
  private boolean attached;

  Handshake(Connection connection, SideChannelSource sideChannels, boolean isClient) {
    this.connection = connection;
    this.sideChannels = sideChannels;
    this.isClient = isClient;
  }

  boolean isDone() {
    return planes != null && offered == null;
  }

  void start() {
    if (isClient) {
      connection.out().send(Hellos.ours(Message.CONTROL_STREAM, true, connection.options()));
    }
  }

  /** Takes the peer's hello, answers it or goes on to the attach, and returns the planes. */
  Planes onHello(Message.Hello hello) throws Refusal {
    Hellos.check(hello);
    TransportOptions options = connection.options();
    boolean mayShare = options.sharedMemory() && connection.link().isLocal();
    String unavailable = mayShare ? PeerPool.whyUnavailable() : null;
    String whyCopy =
        !options.sharedMemory()
            ? "shared memory is switched off"
            : !mayShare
                ? "the connection is not a Unix socket"
                : requireNonNullElse(unavailable, "the connection has no side channel");
    Planes made =
        new Planes(connection, new SocketPlane(connection, hello.maxMessageBytes()), whyCopy);
    planes = made;
    if (!isClient) {
      connection.out().send(Hellos.ours(hello.streamId(), false, options));
    } else if (mayShare && unavailable == null) {
      offerSideChannel(made);
    }
    return made;
  }

  // Opening the side channel is the opt-in: a server that has none never sees an attach.
  private void offerSideChannel(Planes made) {
    byte[] token = new byte[SideChannel.TOKEN_BYTES];
    Tokens.RANDOM.nextBytes(token);
    try {
      offered = sideChannels.openSideChannel(token);
      Envelope attach =
          attach()
              .setToken(ByteString.copyFrom(token))
              .setRings(wantsRings())
              .setWantsFailures(true)
              .build();
      connection.out().send(new Message.Enveloped(Message.CONTROL_STREAM, attach));
    } catch (IOException e) {
      made.cannotLend("the server offers no side channel (" + e.getMessage() + ")");
    }
  }

  private Envelope.Builder attach() {
    Envelope.Builder attach = Envelope.newBuilder().setKind(Envelope.Kind.ATTACH);
    gpu = LocalGpu.of(connection.options().runtime());
    if (gpu != null) {
      gpu.advertise(attach);
    }
    return attach;
  }

  void onAttach(int streamId, Envelope envelope) throws Refusal, IOException {
    if (offered != null) {
      if (envelope.getRings()) {
        useRings(SharedRings.accept(offered));
      }
      attachTo(offered, envelope);
      offered = null;
      connection.link().ready();
      return;
    }
    if (isClient || attached) {
      throw unexpected("ATTACH envelope");
    }
    SideChannel claimed = sideChannels.claimSideChannel(envelope.getToken().toByteArray());
    String unavailable = PeerPool.whyUnavailable();
    if (claimed != null && unavailable != null) {
      claimed.close();
      throw new Refusal(Rule.DEVICE_UNAVAILABLE, unavailable);
    }
    if (claimed == null) {
      throw new Refusal(Rule.SIDE_CHANNEL_NOT_FOUND, "no side channel has sent that token");
    }
    boolean hasRings = envelope.getRings() && wantsRings() && useRings(SharedRings.offer(claimed));
    Envelope answer = attach().setRings(hasRings).build();
    attachTo(claimed, envelope);
    connection.out().send(new Message.Enveloped(streamId, answer));
  }

  private boolean wantsRings() {
    return connection.link() instanceof RingLink link && link.wantsRings();
  }

  /** Gives the link these rings, if there are any and it wants them, and returns whether it did. */
  private boolean useRings(@Nullable SharedRings rings) {
    if (rings != null && connection.link() instanceof RingLink link && link.wantsRings()) {
      link.useRings(rings);
      return true;
    } else if (rings != null) {
      rings.close();
    }
    return false;
  }

  private void attachTo(SideChannel sideChannel, Envelope peersAttach) {
    Planes all = requireNonNull(planes);
    attached = true;
    connection.metrics().socket(SideChannel.TOKEN_BYTES);
    SegmentChannel segments =
        new SegmentChannel(connection, sideChannel, gpu != null && peersAttach.getGpuSegments());
    all.startLending(
        List.of(
            new SharedMemoryPlane(connection, segments, all),
            new CudaPlane(connection, segments, all, gpu, peersAttach)));
  }

  /** Returns whether this error is the server's answer to the attach. */
  boolean onFailure(int streamId, Throwable cause) {
    if (offered == null || streamId != Message.CONTROL_STREAM) {
      return false;
    }
    offered.close();
    offered = null;
    requireNonNull(planes).cannotLend("the server refused the side channel: " + cause.getMessage());
    connection.link().ready();
    return true;
  }

  Refusal unexpected(String what) {
    return Refusal.unexpected(
        "a " + (isClient ? "client" : "server") + " expects no " + what + " here");
  }

  void end() {
    if (planes != null) {
      planes.end();
    }
    if (offered != null) {
      offered.close();
    }
  }
}
