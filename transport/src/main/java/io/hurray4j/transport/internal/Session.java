package io.hurray4j.transport.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.internal.HostAllocator;
import io.hurray4j.runtime.internal.Ledger;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/**
 * The protocol for one end of one connection: a state machine over messages, which does no I/O of
 * its own. It runs on one thread; the accessors may be called from any.
 *
 * <p>A bad message ends its stream and nothing else. Only a failed hello or a broken side channel
 * ends the connection.
 */
public final class Session {
  /** The stream of our hello, attach, releases and retirements. Transfers never use it. */
  static final int CONTROL_STREAM = 1;

  private enum State {
    AWAITING_HELLO,
    ATTACHING,
    READY,
    ENDED
  }

  private static final class Tokens {
    static final SecureRandom RANDOM = new SecureRandom();
  }

  private final Link link;
  private final TransportOptions options;
  private final boolean isClient;
  private final HostAllocator memory;
  private final Sender sender;
  private final Receiver receiver;
  private State state = State.AWAITING_HELLO;
  private long peerMessageBytes = Limits.MIN_MESSAGE_BYTES;
  private volatile @Nullable SideChannel sideChannel;
  private volatile @Nullable Exports exports;
  private volatile @Nullable Imports imports;

  Session(Link link, TransportOptions options, boolean isClient) {
    this.link = link;
    this.options = options;
    this.isClient = isClient;
    this.memory = new HostAllocator("connection", options.maxConnectionBytes(), total());
    this.sender = new Sender(link);
    this.receiver = new Receiver(link, memory, options.limits());
  }

  /** Returns where the application allocates what it sends. */
  public Allocator allocator() {
    Exports current = exports;
    return current == null ? memory : current.pool();
  }

  public long sideChannelBytes() {
    SideChannel current = sideChannel;
    return current == null ? 0 : current.bytes();
  }

  public int liveLeases() {
    Exports lent = exports;
    Imports borrowed = imports;
    return (lent == null ? 0 : lent.liveLeases()) + (borrowed == null ? 0 : borrowed.liveLeases());
  }

  /** Queues a tensor, which {@link #poll} sends once the handshake is done. */
  public void put(Outgoing tensor) {
    if (isClient) {
      sender.enqueue(tensor);
    } else {
      tensor.fail(new IllegalStateException("only the client of a connection can put a tensor"));
    }
  }

  void start() {
    if (isClient) {
      link.send(Handshake.hello(CONTROL_STREAM, true, options));
    }
  }

  /** Sends what other threads have asked for, and as much data as the link takes. */
  void poll() {
    if (state != State.READY) {
      return;
    }
    Imports borrowed = imports;
    if (borrowed != null) {
      borrowed.sendReleases();
    }
    try {
      sender.pump();
    } catch (IOException sideChannelBroken) {
      link.close(sideChannelBroken);
    }
  }

  void onMessage(Message message) {
    try {
      switch (state) {
        case AWAITING_HELLO -> onFirstMessage(message);
        case ATTACHING, READY -> dispatch(message);
        case ENDED -> {}
      }
    } catch (Refusal refusal) {
      refuse(message.streamId(), refusal);
    } catch (IOException sideChannelBroken) {
      Refusal refusal =
          new Refusal(Rule.MESSAGE_MALFORMED, String.valueOf(sideChannelBroken.getMessage()));
      sendError(message.streamId(), refusal);
      link.close(refusal.toException());
    } finally {
      if (message instanceof Message.Data data) {
        data.bytes().release();
      }
    }
  }

  void end(Throwable cause) {
    if (state == State.ENDED) {
      return;
    }
    state = State.ENDED;
    receiver.end();
    sender.end(cause);
    memory.shutDown();
    SideChannel current = sideChannel;
    if (current != null) {
      current.close();
    }
  }

  private void onFirstMessage(Message message) throws Refusal {
    switch (message) {
      case Message.Hello hello when hello.fromClient() != isClient -> onHello(hello);
      case Message.Failure failure ->
          link.close(new TransferException(failure.code(), failure.text()));
      case Message.Refused refused -> throw refused.refusal();
      default -> throw new Refusal(Rule.UNEXPECTED_MESSAGE, "the first message must be the hello");
    }
  }

  private void onHello(Message.Hello hello) throws Refusal {
    Handshake.check(hello);
    peerMessageBytes = hello.maxMessageBytes();
    if (!isClient) {
      link.send(Handshake.hello(hello.streamId(), false, options));
      receiver.open(validator());
      state = State.READY;
      link.ready();
    } else if (options.sharedMemory()) {
      requestAttach();
    } else {
      startCopying("shared memory is switched off");
    }
  }

  private void dispatch(Message message) throws Refusal, IOException {
    switch (message) {
      case Message.Put put when !isClient -> receiver.onPut(put);
      case Message.Data data when !isClient -> receiver.onData(data);
      case Message.DataEnd end when !isClient -> receiver.onEnd(end.streamId());
      case Message.PutAck ack when isClient -> sender.onAck(ack.streamId());
      case Message.Enveloped(int streamId, Envelope envelope) -> onEnvelope(streamId, envelope);
      case Message.Failure failure -> onFailure(failure);
      case Message.Ping ping -> link.send(new Message.Pong(ping.streamId()));
      case Message.Pong _ -> {}
      case Message.Refused refused -> onRefused(refused);
      case Message.Hello _, Message.Put _, Message.Data _, Message.DataEnd _, Message.PutAck _ ->
          throw unexpected(message.getClass().getSimpleName() + " message");
    }
  }

  private void onRefused(Message.Refused refused) throws Refusal {
    if (refused.type() == MessageCodec.ERROR) {
      // An error is never answered with another, or two peers could trade them for ever.
      onFailure(
          new Message.Failure(
              refused.streamId(), refused.refusal().code(), refused.refusal().text()));
    } else if (refused.type() != MessageCodec.TENSOR_DATA
        || !receiver.isClosed(refused.streamId())) {
      throw refused.refusal();
    }
  }

  private void onFailure(Message.Failure failure) {
    TransferException cause = new TransferException(failure.code(), failure.text());
    if (state == State.ATTACHING && failure.streamId() == CONTROL_STREAM) {
      requireNonNull(sideChannel).close();
      sideChannel = null;
      startCopying("the server refused the side channel: " + cause.getMessage());
    } else {
      closeStream(failure.streamId(), cause);
    }
  }

  private void onEnvelope(int streamId, Envelope envelope) throws Refusal, IOException {
    Exports lent = exports;
    Imports borrowed = imports;
    switch (envelope.getKind()) {
      case ATTACH -> onAttach(streamId, envelope);
      case LOCATE -> receiver.onLocate(streamId, envelope, expected(borrowed, envelope));
      case RETIRE -> expected(borrowed, envelope).retire(envelope.getSegmentId());
      case RELEASE -> expected(lent, envelope).release(envelope.getLeaseId());
      case KIND_UNSPECIFIED, UNRECOGNIZED ->
          throw MessageCodec.malformed(
              MessageCodec.ENVELOPE, "no envelope has kind " + envelope.getKindValue());
    }
  }

  // Opening the side channel is the opt-in: a server that has none never sees a private message.
  private void requestAttach() {
    byte[] token = new byte[SideChannel.TOKEN_BYTES];
    Tokens.RANDOM.nextBytes(token);
    try {
      sideChannel = link.openSideChannel(token);
    } catch (IOException e) {
      startCopying(String.valueOf(e.getMessage()));
      return;
    }
    state = State.ATTACHING;
    Envelope.Builder attach = Envelope.newBuilder().setKind(Envelope.Kind.ATTACH);
    link.send(
        new Message.Enveloped(CONTROL_STREAM, attach.setToken(ByteString.copyFrom(token)).build()));
  }

  private void onAttach(int streamId, Envelope envelope) throws Refusal, IOException {
    if (state == State.ATTACHING) {
      Exports lent = new Exports(link, requireNonNull(sideChannel), options, total());
      exports = lent;
      startSending(lent, "");
      return;
    }
    if (isClient || sideChannel != null) {
      throw unexpected("ATTACH envelope");
    }
    SideChannel claimed = link.claimSideChannel(envelope.getToken().toByteArray());
    if (claimed == null) {
      throw new Refusal(Rule.SIDE_CHANNEL_NOT_FOUND, "no side channel has sent that token");
    }
    sideChannel = claimed;
    Imports borrowed = new Imports(link, claimed, memory, options.limits());
    imports = borrowed;
    receiver.attach(borrowed);
    link.send(
        new Message.Enveloped(
            streamId, Envelope.newBuilder().setKind(Envelope.Kind.ATTACH).build()));
  }

  private void startCopying(String reason) {
    startSending(null, reason);
  }

  private void startSending(@Nullable Exports lent, String copyReason) {
    sender.open(validator(), peerMessageBytes, lent, copyReason);
    state = State.READY;
    link.ready();
  }

  private void refuse(int streamId, Refusal refusal) {
    sendError(streamId, refusal);
    if (state == State.AWAITING_HELLO) {
      link.close(refusal.toException());
    } else {
      closeStream(streamId, refusal.toException());
    }
  }

  private void closeStream(int streamId, TransferException cause) {
    if (isClient) {
      sender.fail(streamId, cause);
    } else {
      receiver.close(streamId);
    }
  }

  private void sendError(int streamId, Refusal refusal) {
    if (state != State.ENDED) {
      long room = peerMessageBytes - 2 * Integer.BYTES;
      String text = refusal.text();
      if (ByteBufUtil.utf8Bytes(text) > room) {
        CharBuffer rest = CharBuffer.wrap(text);
        UTF_8.newEncoder().encode(rest, ByteBuffer.allocate((int) room), true);
        text = text.substring(0, rest.position());
      }
      link.send(new Message.Failure(streamId, refusal.code(), text));
    }
  }

  private <T> T expected(@Nullable T attached, Envelope envelope) throws Refusal {
    if (attached == null) {
      throw unexpected(envelope.getKind() + " envelope");
    }
    return attached;
  }

  private Refusal unexpected(String what) {
    return new Refusal(
        Rule.UNEXPECTED_MESSAGE,
        "a " + (isClient ? "client" : "server") + " expects no " + what + " here");
  }

  private Validator validator() {
    return Validator.on(link.isLocal() ? Transport.IPC : Transport.NETWORK)
        .withPrivateTags(options.privateTags())
        .withLimits(options.limits());
  }

  private Ledger total() {
    return (Ledger) options.runtime().hostAllocator();
  }
}
