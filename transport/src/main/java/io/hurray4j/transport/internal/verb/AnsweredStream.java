package io.hurray4j.transport.internal.verb;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.internal.connection.LoopFuture;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.receive.Origin;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A stream that the peer has begun and the application answers, once, from any thread. Its public
 * methods may be called from any thread.
 */
public abstract class AnsweredStream extends Stream {
  private final Context context;
  private final AtomicBoolean answered = new AtomicBoolean();
  private final CompletableFuture<Void> cancelled;
  private final CompletableFuture<Boolean> sent = new CompletableFuture<>();

  private boolean declined;
  private volatile @Nullable Throwable cancellation;

  AnsweredStream(Context context) {
    this.context = context;
    this.cancelled = new LoopFuture<>(context.connection().link()::inEventLoop);
  }

  @Override
  final Context context() {
    return context;
  }

  public final Origin origin() {
    return context.receiver().origin();
  }

  /** Returns where to allocate the answer, so that it reaches the peer with no copy. */
  public final Planes planes() {
    return context.planes();
  }

  public final boolean isAnswered() {
    return answered.get();
  }

  /** Answers with an error. Returns false if it has been answered already. */
  public final boolean decline(Refusal refusal) {
    return answer(
        () -> {
          declined = refusal.rule() != Rule.DEADLINE_EXCEEDED;
          giveUp(refusal);
        },
        () -> {});
  }

  /**
   * Gives the answer, unless there has been one. Just one of the two actions is run.
   *
   * @param begin runs on the session's thread, while the stream is open
   * @param drop runs on any thread, if the answer is not wanted
   */
  final boolean answer(Runnable begin, Runnable drop) {
    if (answered.getAndSet(true)) {
      drop.run();
      return false;
    }
    context.connection().tasks().post(() -> (isOver ? drop : begin).run(), ended -> drop.run());
    return true;
  }

  /** Closes the stream, whose answer has been sent whole. */
  final void finishSent() {
    context.streams().finish(this);
    sent.complete(true);
  }

  /** Lets go of the answer that was being sent. */
  abstract void releaseOutbound();

  @Override
  final void onFailed(Throwable cause) {
    answered.set(true);
    releaseOutbound();
    sent.complete(false);
    if (!declined) {
      cancellation = cause;
      cancelled.complete(null);
    }
  }

  /** Returns a future that completes if the stream ends before its answer has been sent. */
  public final CompletableFuture<Void> whenCancelled() {
    return cancelled.copy();
  }

  public final boolean isCancelled() {
    return cancellation != null;
  }

  /** Returns why it was cancelled, or null if it has not been. */
  public final @Nullable Throwable cancellation() {
    return cancellation;
  }

  /**
   * Returns whether the peer has read the whole answer without refusing it. The protocol has no
   * message for that, so a ping follows the answer: a refusal would come before its pong.
   */
  public final CompletableFuture<Boolean> whenDelivered() {
    CompletableFuture<Boolean> delivered =
        new LoopFuture<>(context.connection().link()::inEventLoop);
    var unused =
        sent.thenCompose(
                whole ->
                    whole
                        ? context.pings().ping(ignored -> !context.streams().hasFailed(id))
                        : CompletableFuture.completedFuture(false))
            .whenComplete((taken, failure) -> delivered.complete(failure == null && taken));
    return delivered;
  }
}
