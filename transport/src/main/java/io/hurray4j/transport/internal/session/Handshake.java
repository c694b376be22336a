package io.hurray4j.transport.internal.session;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.plane.cuda.LocalGpu;
import io.hurray4j.transport.internal.plane.socket.SocketPlane;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.receive.DescriptorCheck;
import io.hurray4j.transport.internal.send.PlaneSelector;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.Hellos;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.PeerCapabilities;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/** The hellos and the attach, and what the two ends have agreed by them. */
public final class Handshake {
  private static final class Tokens {
    static final SecureRandom RANDOM = new SecureRandom();
  }

  private final Link link;
  private final Outbox out;
  private final ConnectionMemory room;
  private final ConnectionMetrics meter;
  private final TransportOptions options;
  private final boolean isClient;
  private long peerMessageBytes = Limits.MIN_MESSAGE_BYTES;
  private @Nullable PlaneSelector router;
  private @Nullable DescriptorCheck descriptors;

  /** A client's side channel, until the server has answered the attach. */
  private @Nullable SideChannel offered;

  private @Nullable LocalGpu gpu;
  private volatile @Nullable Planes attachment;

  Handshake(
      Link link,
      Outbox out,
      ConnectionMemory room,
      ConnectionMetrics meter,
      TransportOptions options,
      boolean isClient) {
    this.link = link;
    this.out = out;
    this.room = room;
    this.meter = meter;
    this.options = options;
    this.isClient = isClient;
  }

  /** Returns whether the peer's hello has been accepted. */
  boolean hasPeer() {
    return router != null;
  }

  boolean isDone() {
    return hasPeer() && offered == null;
  }

  long peerMessageBytes() {
    return peerMessageBytes;
  }

  PlaneSelector router() {
    return requireNonNull(router);
  }

  DescriptorCheck descriptors() {
    return requireNonNull(descriptors);
  }

  /** Returns the connection's shared memory, or null if it has none. Any thread may ask. */
  @Nullable Planes attachment() {
    return attachment;
  }

  Planes attachmentFor(Envelope envelope) throws Refusal {
    Planes current = attachment;
    if (current == null) {
      throw unexpected(envelope.getKind() + " envelope");
    }
    return current;
  }

  void start() {
    if (isClient) {
      out.send(Hellos.ours(Message.CONTROL_STREAM, true, options));
    }
  }

  void onFirstMessage(Message message) throws Refusal {
    switch (message) {
      case Message.Hello hello when hello.fromClient() != isClient -> onHello(hello);
      case Message.Failure failure -> link.close(failure.toException());
      case Message.Refused refused -> throw refused.refusal();
      default -> throw new Refusal(Rule.UNEXPECTED_MESSAGE, "the first message must be the hello");
    }
  }

  private void onHello(Message.Hello hello) throws Refusal {
    Hellos.check(hello);
    peerMessageBytes = hello.maxMessageBytes();
    Validator validator =
        Validator.on(link.isLocal() ? Transport.IPC : Transport.NETWORK)
            .withPrivateTags(options.privateTags())
            .withLimits(options.limits());
    descriptors = new DescriptorCheck(validator, room);
    String whyCopy =
        !options.sharedMemory()
            ? "shared memory is switched off"
            : link.isLocal()
                ? "the connection has no side channel"
                : "the connection is not a Unix socket";
    router =
        new PlaneSelector(
            new PeerCapabilities(hello),
            validator,
            options.policy(),
            new SocketPlane(out, room, peerMessageBytes),
            whyCopy);
    if (!isClient) {
      out.send(Hellos.ours(hello.streamId(), false, options));
    } else if (options.sharedMemory() && link.isLocal()) {
      offerSideChannel();
    }
    if (isDone()) {
      link.ready();
    }
  }

  // Opening the side channel is the opt-in: a server that has none never sees a private message.
  private void offerSideChannel() {
    byte[] token = new byte[SideChannel.TOKEN_BYTES];
    Tokens.RANDOM.nextBytes(token);
    try {
      offered = link.openSideChannel(token);
      Envelope attach = attach().setToken(ByteString.copyFrom(token)).build();
      out.send(new Message.Enveloped(Message.CONTROL_STREAM, attach));
    } catch (IOException e) {
      router().cannotAttach(String.valueOf(e.getMessage()));
    }
  }

  private Envelope.Builder attach() {
    Envelope.Builder attach = Envelope.newBuilder().setKind(Envelope.Kind.ATTACH);
    gpu = LocalGpu.of(options.runtime());
    if (gpu != null) {
      gpu.advertise(attach);
    }
    return attach;
  }

  void onAttach(int streamId, Envelope envelope) throws Refusal, IOException {
    if (offered != null) {
      attachTo(offered, envelope);
      offered = null;
      link.ready();
      return;
    }
    if (isClient || attachment != null) {
      throw unexpected("ATTACH envelope");
    }
    SideChannel claimed = link.claimSideChannel(envelope.getToken().toByteArray());
    if (claimed == null) {
      throw new Refusal(Rule.SIDE_CHANNEL_NOT_FOUND, "no side channel has sent that token");
    }
    out.send(new Message.Enveloped(streamId, attach().build()));
    attachTo(claimed, envelope);
  }

  private void attachTo(SideChannel sideChannel, Envelope peersAttach) {
    Planes attached = new Planes(link, out, sideChannel, room, meter, options, gpu, peersAttach);
    router().attach(attached.planes());
    attachment = attached;
  }

  /** Returns whether this error is the server's answer to the attach. */
  boolean onFailure(int streamId, Throwable cause) {
    if (offered == null || streamId != Message.CONTROL_STREAM) {
      return false;
    }
    offered.close();
    offered = null;
    router().cannotAttach("the server refused the side channel: " + cause.getMessage());
    link.ready();
    return true;
  }

  Refusal unexpected(String what) {
    return new Refusal(
        Rule.UNEXPECTED_MESSAGE,
        "a " + (isClient ? "client" : "server") + " expects no " + what + " here");
  }

  void end() {
    Planes current = attachment;
    if (current != null) {
      current.end();
    } else if (offered != null) {
      offered.close();
    }
  }
}
