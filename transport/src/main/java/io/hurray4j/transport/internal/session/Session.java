package io.hurray4j.transport.internal.session;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.receive.Receiver;
import io.hurray4j.transport.internal.send.SendWindow;
import io.hurray4j.transport.internal.send.Sender;
import io.hurray4j.transport.internal.unix.SideChannelSource;
import io.hurray4j.transport.internal.verb.Application;
import io.hurray4j.transport.internal.verb.ClientStream;
import io.hurray4j.transport.internal.verb.Context;
import io.hurray4j.transport.internal.verb.PingVerb;
import io.hurray4j.transport.internal.verb.Streams;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.PeerCapabilities;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The protocol for one end of one connection: a state machine over messages. It reaches sockets
 * only through its {@link Link} and its side channel, so a test or a fuzzer can stand in for both.
 * It runs on one thread, but for the methods that say "any thread".
 *
 * <p>A bad message ends its stream and nothing else. Only a failed hello, a stall or a broken side
 * channel ends the connection.
 */
public final class Session {
  private final Connection connection;
  private final @Nullable Application application;
  private final Streams streams;
  private final PingVerb pings;
  private final SendWindow sendWindow;
  private final Handshake handshake;
  private final BooleanSupplier hasFreeId;
  private final Supplier<Context> currentContext = this::context;
  private volatile @Nullable Context context;
  private @Nullable Dispatcher dispatcher;
  private boolean polling;
  private volatile boolean closing;
  private volatile boolean ended;

  /** The end of a server that serves {@code application}; or if that is null, of a client. */
  public Session(
      Connection connection, SideChannelSource sideChannels, @Nullable Application application) {
    this.connection = connection;
    this.application = application;
    this.streams = new Streams(connection);
    this.pings = new PingVerb(connection);
    connection.out().sendPingsWith(pings::whenRead);
    this.sendWindow = new SendWindow(connection.options().maxSendQueueBytes(), connection.link());
    this.handshake = new Handshake(connection, sideChannels, application == null);
    this.hasFreeId = streams::hasFreeId;
  }

  public Connection connection() {
    return connection;
  }

  public boolean isClient() {
    return application == null;
  }

  /** Returns where the application allocates what it sends. Any thread. */
  public Allocator allocator() {
    Context current = context;
    return current == null ? connection.memory().quota().allocator() : current.planes().allocator();
  }

  /** Returns where the application allocates what it sends from a device. Any thread. */
  public DeviceContext deviceContext(DeviceTag device) {
    Context current = context;
    return current == null
        ? connection.memory().context(device)
        : current.planes().deviceContext(device);
  }

  /** Any thread. */
  public SendWindow sendWindow() {
    return sendWindow;
  }

  /** Queues a client's stream for the next {@link #poll} after the handshake. Any thread. */
  public <T> Transfer<T> submit(ClientStream<T> stream) {
    if (!isClient()) {
      stream.reject(new IllegalStateException("only the client of a connection can put or fetch"));
    } else if (closing && !ended) {
      stream.reject(new IOException("the connection is closing"));
    } else {
      stream.submit(connection, sendWindow, currentContext);
    }
    return stream.future();
  }

  /** Any thread. */
  public CompletableFuture<Duration> ping() {
    return pings.ping(Function.identity());
  }

  /** Any thread. */
  public boolean hasEnded() {
    return ended;
  }

  /** Returns whether the peer has begun a tensor or an operation, and not ended it. */
  public boolean awaitsRest() {
    return streams.awaitsPeer();
  }

  /** Returns whether the peer has been asked something that it has not answered. */
  public boolean awaitsAnswer() {
    return isClient() && (!streams.isEmpty() || pings.awaitsAnswer());
  }

  /** Returns whether a transfer waits for the peer to read the side channel. */
  public boolean isBlocked() {
    Context current = context;
    return current != null && current.sender().isBlocked();
  }

  /** Returns whether no transfer is queued or under way. */
  public boolean isIdle() {
    return streams.isEmpty() && sendWindow.isEmpty();
  }

  /** Returns the memory for a data frame's next bytes to be read into, if it has any yet. */
  public @Nullable ByteBuf readTarget(int streamId, long offset, int mostBytes) {
    return streams.readTarget(streamId, offset, mostBytes);
  }

  public void start() {
    connection.metrics().open();
    connection.memory().open(() -> connection.tasks().post(this::yieldRoom, cause -> {}));
    handshake.start();
  }

  private void yieldRoom() {
    streams.dropUnfinished();
    connection.memory().yielded();
  }

  /** Sends what other threads have asked for, and as much data as the link takes. */
  public void poll() {
    // Completing a future runs the application's code, which may write and flush again.
    if (polling || ended || !handshake.isDone()) {
      return;
    }
    polling = true;
    try {
      Context current = context();
      do {
        connection.tasks().runAll();
        current.planes().poll();
        current.sender().pump(hasFreeId);
        connection.out().drain();
        sendWindow.poll();
      } while (!connection.tasks().isEmpty());
    } catch (IOException sideChannelBroken) {
      connection.link().close(sideChannelBroken);
    } finally {
      polling = false;
    }
  }

  /** Takes a message. The bytes of a data frame are valid only during the call. */
  public void onMessage(Message message) {
    try {
      if (ended) {
        return;
      } else if (dispatcher != null) {
        dispatcher.dispatch(message);
      } else {
        onFirstMessage(message);
      }
    } catch (Refusal refusal) {
      if (dispatcher != null) {
        streams.refuse(message.streamId(), refusal);
      } else {
        abort(message.streamId(), refusal);
      }
    } catch (IOException sideChannelBroken) {
      String why = String.valueOf(sideChannelBroken.getMessage());
      abort(message.streamId(), new Refusal(Rule.MESSAGE_MALFORMED, why));
    }
  }

  private void onFirstMessage(Message message) throws Refusal {
    switch (message) {
      case Message.Hello hello when hello.fromClient() != isClient() -> onHello(hello);
      case Message.Failure failure -> connection.link().close(failure.toException());
      case Message.Refused refused -> throw refused.refusal();
      default -> throw Refusal.unexpected("the first message must be the hello");
    }
  }

  private void onHello(Message.Hello hello) throws Refusal {
    Planes planes = handshake.onHello(hello);
    PeerCapabilities peer = new PeerCapabilities(hello);
    Validator validator =
        Validator.on(connection.link().isLocal() ? Transport.IPC : Transport.NETWORK)
            .withPrivateTags(connection.options().privateTags())
            .withLimits(connection.limits());
    Context made =
        new Context(
            connection,
            streams,
            peer,
            planes,
            new Sender(connection, planes, peer, validator),
            Receiver.create(connection, planes, validator),
            pings);
    streams.setPeerMessageBytes(hello.maxMessageBytes());
    context = made;
    dispatcher = new Dispatcher(made, handshake, application, this::poll);
    if (handshake.isDone()) {
      connection.link().ready();
    }
  }

  private Context context() {
    return requireNonNull(context);
  }

  /** Takes no new transfer, and lets those that are queued or under way finish. */
  public void beginClosing() {
    closing = true;
    connection.tasks().post(streams::beginClosing, cause -> {});
  }

  /**
   * Gives up on a peer that has stalled. A call with a timeout of its own is governed by that, so
   * while there is one the connection stays open, and only the other transfers fail.
   */
  public void onStall(String why) {
    Refusal refusal = new Refusal(Rule.CONNECTION_STALLED, why);
    if (streams.keepOnlyTimedCalls(refusal)) {
      pings.failAwaited(refusal.toException());
      connection.link().wake();
    } else {
      abort(Message.CONTROL_STREAM, refusal);
    }
  }

  /** Tells the peer why, and ends the connection. */
  public void abort(int streamId, Refusal refusal) {
    if (!ended) {
      streams.sendError(streamId, refusal);
    }
    connection.link().close(refusal.toException());
  }

  /** Lets go of everything, and then fails what was unanswered with {@code cause}. */
  public void end(Throwable cause) {
    if (ended) {
      return;
    }
    ended = true;
    streams.releaseInbound();
    Context current = context;
    if (current != null) {
      current.receiver().deliveries().end();
    }
    handshake.end();
    connection.memory().end();
    connection.heap().end();
    connection.metrics().close();
    connection.tasks().end(cause);
    streams.end(cause);
    pings.end(cause);
  }
}
