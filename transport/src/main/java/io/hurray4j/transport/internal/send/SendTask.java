package io.hurray4j.transport.internal.send;

import io.hurray4j.transport.internal.session.Session;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Something that this end has to send on a stream. Its fields belong to the session's thread. */
public abstract class SendTask {
  public final String key;

  /** The stream, or 0 until it has one. */
  public int streamId;

  /** What it counts against the client's send queue, or the server's limit on open requests. */
  public long weight;

  /** Whether it has succeeded or failed. */
  public boolean isOver;

  // The schedule's.
  @Nullable SendTask before;
  @Nullable SendTask after;
  @Nullable Deque<SendTask> queue;
  boolean isScheduled;
  boolean holdsBulkSlot;

  private volatile @Nullable Session session;

  public SendTask(String key) {
    this.key = key;
  }

  /** Returns whether it takes many turns, while the peer holds storage for it. */
  boolean isBulk() {
    return false;
  }

  /** Returns the future that the application has of it, if it has one. */
  public abstract @Nullable TransferFuture<?> future();

  /** Lets go of what it holds. A second call does nothing. */
  void releaseBuffers() {}

  public final void fail(Throwable cause) {
    releaseBuffers();
    TransferFuture<?> future = future();
    if (future != null) {
      future.fail(cause);
    }
  }

  public final void submittedTo(Session owner) {
    session = owner;
    TransferFuture<?> future = future();
    if (future != null && future.isDone()) {
      abort();
    }
  }

  /** Called on any thread when the application gives it up. */
  final void abort() {
    Session owner = session;
    if (owner != null) {
      owner.cancel(this);
    }
  }
}
