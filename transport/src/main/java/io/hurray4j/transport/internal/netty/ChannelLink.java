package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Delivery;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.pipeline.IdleHandlers;
import io.hurray4j.transport.internal.pipeline.PipelineDelivery;
import io.hurray4j.transport.internal.ring.Ring;
import io.hurray4j.transport.internal.ring.RingLink;
import io.hurray4j.transport.internal.ring.SharedRings;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.transport.internal.verb.Application;
import io.hurray4j.transport.internal.verb.ClientStream;
import io.hurray4j.transport.internal.verb.DefaultOutgoingTensor;
import io.hurray4j.transport.internal.verb.FetchVerb;
import io.hurray4j.transport.internal.wire.Message;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.io.EOFException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Runs a session on a Netty channel: it gives the session what was read, polls it, and flushes what
 * it sends. It runs on the handler's executor, but for the methods that say "any thread".
 */
public final class ChannelLink implements Link, RingLink {

  private final ChannelHandlerContext ctx;
  private final Role role;
  private final CompletableFuture<Void> ready;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Session session;
  private final RemoteEnd remote;
  private final ChannelInput input;
  private final ChannelOutput output;
  private final StallTimer stalls;
  private final SilenceTimer silence;
  private final PipelineDelivery pipeline;
  private final OrderedWrites writes;
  private final GracefulClose closer;
  private final Waker waker;
  private final LinkPolling polling;
  private final IdleHandlers idleHandlers;

  private boolean started;
  private boolean inputEnded;
  private boolean throttled;

  /**
   * Which end of its connection a link is.
   *
   * @param service what a server serves, or null for a client
   * @param sideChannels where a server finds its clients' side channels, or null if it has none
   */
  public record Role(
      TransportOptions options,
      @Nullable Application service,
      @Nullable SideChannelAcceptor sideChannels) {}

  /** A link on a channel that need not be registered yet. It completes {@code ready}. */
  public ChannelLink(
      ChannelHandlerContext ctx,
      Role role,
      ConnectionMetrics metrics,
      CompletableFuture<Void> ready) {
    TransportOptions options = role.options;
    Connection connection = new Connection(this, options, metrics);
    this.ctx = ctx;
    this.role = role;
    this.ready = ready;
    this.remote = new RemoteEnd(ctx.channel(), role.sideChannels);
    this.session = new Session(connection, remote, role.service);
    this.waker = new Waker(ctx, this::onWake);
    this.output = new ChannelOutput(ctx, metrics, !session.isClient(), waker::wake);
    this.input = new ChannelInput(ctx, session, output);
    this.stalls = new StallTimer(ctx, session, input, output);
    this.silence = new SilenceTimer(ctx, session, input, output, waker);
    this.pipeline = new PipelineDelivery(ctx, connection.tasks());
    this.idleHandlers = new IdleHandlers(ctx);
    this.polling = new LinkPolling(ctx, options, input, output);
    this.writes = new OrderedWrites(ctx, output);
    this.closer = new GracefulClose(ctx, session, output, options.closeTimeout());
    metrics.reportTo(options.observer(), remote::peer);
  }

  LinkPolling polling() {
    return polling;
  }

  /** Any thread. */
  public Session session() {
    return session;
  }

  /** Returns a future that completes after the handshake. Any thread. */
  public CompletableFuture<Void> whenReady() {
    return ready.copy();
  }

  /** Returns a future that completes once the session has let go of everything. Any thread. */
  public CompletableFuture<Void> whenEnded() {
    return ended.copy();
  }

  /** Begins a client's transfer, past the handlers that follow ours. Any thread. */
  public <T> Transfer<T> submit(ClientStream<T> stream) {
    Transfer<T> transfer = session.submit(stream);
    wake();
    return transfer;
  }

  /** Closes the channel as the application does, which lets transfers finish. Any thread. */
  @SuppressWarnings("FutureReturnValueIgnored") // whenEnded() tells.
  public void closeGracefully() {
    onExecutor(() -> ctx.channel().close(), new IOException("the connection closed"));
  }

  /** Closes the channel at once, and fails what is unanswered with {@code cause}. Any thread. */
  public void abort(Throwable cause) {
    onExecutor(() -> close(cause), cause);
  }

  private void onExecutor(Runnable action, Throwable ifStopped) {
    try {
      ctx.executor().execute(action);
    } catch (RejectedExecutionException stopped) {
      // A loop that has died closed none of its channels, and no other thread will.
      ctx.executor().terminationFuture().addListener(ignored -> endWithoutLoop(ifStopped));
    }
  }

  /** Ends a link whose channel has no running event loop. */
  synchronized void endWithoutLoop(Throwable cause) {
    if (!ended.isDone()) {
      Channels.closeWithoutLoop(ctx.channel());
      release(cause);
    }
  }

  // The handler's events.

  public void onAdded() {
    DirectReads.install(ctx, input);
    if (ctx.channel().isActive()) {
      start();
    }
  }

  public void onRegistered() {
    input.joinLoop();
    if (waker.joinLoop() && started) {
      stalls.joinLoop();
    }
  }

  public void onUnregistered() {
    polling.leaveLoop();
    waker.leaveLoop();
    stalls.cancelTimer();
  }

  /** Begins the handshake, once. */
  public void start() {
    if (started || session.hasEnded()) {
      return;
    }
    started = true;
    stalls.watchHandshake();
    try {
      remote.identify();
      if (session.isClient()) {
        remote.requireTrustedServer(role.options.trustedUserIds());
      } else if (role.sideChannels != null) {
        role.sideChannels.makeRoom();
      }
      session.start();
      pollAndFlush();
    } catch (IOException e) {
      close(e);
    }
  }

  /** Takes over bytes from the peer. */
  public void onBytes(ByteBuf bytes) {
    input.add(bytes);
    if (!Channels.isFirst(ctx)) {
      waker.wake(); // A queue ahead of ours may pass bytes on, and never say that the read is over.
    }
  }

  public void onReadComplete() {
    input.endRead();
    silence.onHeard();
    pollAndFlush();
    input.readOnIfOwed();
  }

  private void readRing(int enoughBytes) {
    try {
      input.addFromRing(enoughBytes);
      onReadComplete();
      ctx.fireChannelReadComplete();
    } catch (RuntimeException | Error failure) {
      fail(failure);
    }
  }

  // What a peer wrote before it went is read before the end, from the ring as from the socket.
  private void readRestOfRing() {
    if (input.hasRecordsDue()) {
      readRing(Ring.CAPACITY);
    }
  }

  /** Takes the pipeline's request for a read. */
  public void onReadRequest() {
    input.requestRead();
  }

  /** Closes the connection once what the peer sent before its end of file has been dealt with. */
  public void onInputShutdown() {
    readRestOfRing();
    inputEnded = true;
    input.noteEnd();
    pollAndFlush();
  }

  /** Takes what the application writes to the channel. */
  public void onWrite(Object message, ChannelPromise promise) {
    switch (message) {
      case DefaultOutgoingTensor tensor ->
          writes.addTransfer(session.submit(tensor.take()), promise, ignored -> {});
      case Fetch fetch ->
          writes.addTransfer(session.submit(new FetchVerb.Outbound(fetch)), promise, this::reply);
      default -> writes.addOther(message, promise);
    }
  }

  private void reply(ReceivedTensor fetched) {
    noteDelivery();
    ctx.fireChannelRead(fetched);
  }

  public void onFlush() {
    output.requestFlush();
    pollAndFlush();
  }

  public void onWritabilityChanged() {
    stalls.update();
    if (ctx.channel().isWritable()) {
      waker.wake();
    }
  }

  /** Takes the application's request to close the channel. */
  public void onClose(ChannelPromise promise) {
    if (session.hasEnded() || (!ready.isDone() && session.isIdle())) {
      var unused = ctx.close(promise);
    } else {
      closer.begin(promise);
      pollAndFlush();
    }
  }

  /** Closes the connection, and passes on what the channel or an earlier handler failed with. */
  public void onException(Throwable cause) {
    if (Channels.isReset(cause)) {
      readRestOfRing();
    }
    fail(cause);
  }

  /** Ends the session because the channel has closed, or the handler has left it. */
  public void onDisconnected() {
    readRestOfRing();
    if (!input.isOwedBytes()) {
      end(new IOException("the connection closed"), !session.isIdle());
      return;
    }
    end(
        new EOFException(
            "the connection to "
                + remote.address()
                + " closed at byte "
                + input.bytesRead()
                + ", "
                + input.whereOwed()),
        true);
  }

  private void pollAndFlush() {
    polling.onTraffic();
    do {
      session.poll();
      pipeline.removeGuardsIfIdle();
      throttled |= !output.isWritable();
      output.flush();
    } while (input.resume());
    input.watchRing();
    if (throttled && output.isWritable()) { // The socket took it all, so no event will follow.
      throttled = false;
      waker.wake();
    }
    stalls.update();
    silence.update();
    idleHandlers.update(input.bytesRead(), output.bytesTaken());
    closer.update();
    if (inputEnded && input.isDrained()) {
      inputEnded = false;
      if (ready.isDone() && session.isIdle() && !input.isOwedBytes()) {
        closer.onInputEnded();
      } else {
        onDisconnected();
        var unused = ctx.close();
      }
    }
  }

  private void end(Throwable cause, boolean isBroken) {
    if (session.hasEnded()) {
      return;
    }
    stalls.stop();
    waker.cancelTimer();
    if (isBroken && started) {
      session.connection().metrics().broken(cause);
    }
    release(cause);
    closer.onEnded();
  }

  private void release(Throwable cause) {
    silence.stop();
    output.close();
    input.close();
    polling.close();
    pipeline.close();
    session.end(cause);
    ready.completeExceptionally(cause);
    ended.complete(null);
  }

  // What the session needs.

  @Override
  public void send(Message message) {
    output.send(message);
  }

  @Override
  public void checkpoint() {
    output.flushIfBatchIsFull();
  }

  @Override
  public boolean isWritable() {
    return output.isWritable();
  }

  @Override
  public int maxFrameBytes() {
    return output.maxFrameBytes();
  }

  @Override
  public void setInputHeld(boolean held) {
    input.setHeld(held);
    pipeline.setHeld(held);
  }

  @Override
  public void wake() {
    // The end of a read polls in any case.
    if (!ctx.executor().inEventLoop() || !input.isReading()) {
      waker.wake();
    }
  }

  private void onWake() {
    try {
      if (input.isReading()) {
        onReadComplete();
      } else {
        pollAndFlush();
      }
    } catch (RuntimeException | Error failure) {
      fail(failure);
    }
  }

  // As Netty treats a failure in a read.
  private void fail(Throwable failure) {
    close(failure);
    ctx.fireExceptionCaught(failure);
  }

  @Override
  public void wakeLater() {
    waker.wakeLater();
  }

  @Override
  public boolean inEventLoop() {
    // An embedded channel's loop claims every thread, and is driven by none.
    return ctx.executor().equals(Workers.currentExecutor());
  }

  @Override
  public boolean isLocal() {
    return remote.isLocal();
  }

  @Override
  public Peer peer() {
    return remote.peer();
  }

  @Override
  public boolean wantsRings() {
    return polling.isPossible();
  }

  @Override
  public void useRings(SharedRings agreed) {
    polling.useRings(agreed, () -> readRing(Ring.MAX_RECORD_BYTES));
  }

  @Override
  public void ready() {
    if (!session.hasEnded()) {
      remote.noteCertificate();
      stalls.watchTransfers();
      silence.start();
      polling.onReady(isLocal());
      ready.complete(null);
    }
  }

  @Override
  public void deliver(Delivery event) {
    noteDelivery();
    pipeline.deliver(event);
  }

  @Override
  public void noteDelivery() {
    input.noteDelivery();
  }

  @Override
  public void close(Throwable cause) {
    boolean isBroken = !Channels.isReset(cause) || !session.isIdle() || input.isOwedBytes();
    session.connection().out().drain();
    // Flushing to a broken socket would end the session first, with a cause that says less.
    output.writeGathered();
    end(cause, isBroken);
    output.flush();
    var unused = ctx.close();
  }
}
