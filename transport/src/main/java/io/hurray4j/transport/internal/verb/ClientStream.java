package io.hurray4j.transport.internal.verb;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.SendQueueFullException;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Upcalls;
import io.hurray4j.transport.internal.send.SendWindow;
import io.hurray4j.transport.internal.send.TransferFuture;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A stream that the application begins, and whose outcome it has a future of. */
public abstract class ClientStream<T> extends Stream implements TransferFuture.Owner {
  @SuppressWarnings("this-escape") // The future only keeps the reference.
  final TransferFuture<T> future = new TransferFuture<>(this);

  private volatile @Nullable Connection connection;
  private @Nullable SendWindow window;
  private @Nullable Context context;
  private long outboundBytes;
  private boolean isTaken;

  public final Transfer<T> future() {
    return future;
  }

  /** Lets go of what it had to send. A second call does nothing. */
  void releaseOutbound() {}

  /**
   * Queues it for the session's next poll after the handshake. Any thread may call it, once.
   *
   * @param context gives the connection's parts by then
   */
  public final void submit(Connection owner, SendWindow sendWindow, Supplier<Context> context) {
    outboundBytes = future.totalBytes();
    try {
      sendWindow.enter(outboundBytes);
    } catch (SendQueueFullException full) {
      reject(full);
      return;
    }
    window = sendWindow;
    owner.tasks().add(() -> start(context.get()), this::onFailed);
    connection = owner;
    if (future.isDone()) {
      abandon();
    }
  }

  /** Fails it without its having been submitted. */
  public final void reject(Throwable cause) {
    releaseOutbound();
    future.setNeverSent();
    future.fail(cause);
  }

  private void start(Context parts) {
    context = parts;
    parts.streams().add(this);
    parts.sender().enqueue(this);
  }

  @Override
  final Context context() {
    return requireNonNull(context);
  }

  @Override
  public final void abandon() {
    Connection owner = connection;
    if (owner != null) {
      Refusal refusal = cancellation();
      owner.tasks().post(() -> giveUp(refusal), ended -> {});
    }
  }

  /** Returns what the server is told when the application gives this up. */
  Refusal cancellation() {
    return new Refusal(Rule.TRANSFER_CANCELLED, "the client gave it up");
  }

  /** Returns whether a timeout of its own says how long to wait for a silent server. */
  boolean hasOwnTimeout() {
    return false;
  }

  @Override
  public final boolean inEventLoop() {
    Connection owner = connection;
    return owner != null && owner.link().inEventLoop();
  }

  /**
   * Closes the stream. Returns false if the application has given up, and never gets the result.
   */
  final boolean succeed(@Nullable T result) {
    context().streams().finish(this);
    requireNonNull(window).leave(outboundBytes);
    Upcalls.run(ClientStream::completeWith, this, result);
    return isTaken;
  }

  private void completeWith(@Nullable T result) {
    isTaken = future.succeed(result);
  }

  @Override
  final void onFailed(Throwable cause) {
    releaseOutbound();
    requireNonNull(window).leave(outboundBytes);
    if (id == 0) {
      future.setNeverSent();
    }
    complete(cause);
  }

  /** Completes the future of a stream that has failed. */
  void complete(Throwable cause) {
    future.fail(cause);
  }
}
