package io.hurray4j.transport.internal.pipeline;

import io.hurray4j.transport.internal.connection.Delivery;
import io.hurray4j.transport.internal.pipeline.Reader.Interest;
import org.jspecify.annotations.Nullable;

/**
 * Where a put or a request is in the pipeline, until the application has had it. Thread-safe.
 *
 * <p>That is so once no handler is running with it, and either it has been closed or answered, or
 * the handler that holds it has taken it. A handler that returns without passing it on may also
 * have queued it, so the handlers after that one decide:
 *
 * <pre>
 * none of them could take it       the holder has taken it
 * one might                        the holder has taken it, if it looked at it or deferred it
 * one is declared for its type     the holder has queued it, unless it deferred it
 * </pre>
 */
final class TrackedDelivery implements Delivery.Watcher {
  private final PipelineDelivery owner;
  private final Delivery delivery;

  private int running = 1; // The first is the call that fires it.
  private @Nullable Bracket holder;
  private Interest laterInterest = Interest.NONE;
  private boolean read;
  private boolean deferred;
  private boolean finished;
  private boolean settled;
  private boolean watchedForDrop;

  TrackedDelivery(PipelineDelivery owner, Delivery delivery) {
    this.owner = owner;
    this.delivery = delivery;
  }

  boolean belongsTo(PipelineDelivery pipeline) {
    return owner.equals(pipeline);
  }

  Delivery delivery() {
    return delivery;
  }

  /** Notes that the handler in {@code bracket} is about to get it. {@link #leave} must follow. */
  synchronized void enter(Bracket bracket, Interest ofLaterHandlers) {
    running++;
    setHolder(settled ? null : bracket);
    laterInterest = ofLaterHandlers;
    read = false;
  }

  /** Notes that its holder has passed it on. */
  synchronized void passOn() {
    setHolder(null);
  }

  /** Notes that a call with it has returned, and returns whether that has settled it. */
  synchronized boolean leave() {
    running--;
    return trySettle();
  }

  @Override
  public void onUse(Delivery.Use use) {
    synchronized (this) {
      read |= use == Delivery.Use.READ;
      deferred |= use == Delivery.Use.DEFERRED;
      finished |= use == Delivery.Use.FINISHED;
      if (use == Delivery.Use.READ || !trySettle()) {
        return;
      }
    }
    owner.settleLater(delivery);
  }

  private boolean trySettle() {
    if (settled || running > 0) {
      return false;
    }
    settled = finished || isTaken();
    if (settled) {
      setHolder(null);
      delivery.setWatcher(null);
    }
    return settled;
  }

  private boolean isTaken() {
    return isWithApplication()
        && (deferred
            || laterInterest == Interest.NONE
            || (read && laterInterest == Interest.UNKNOWN));
  }

  private boolean isWithApplication() {
    return holder != null && !holder.reader().onlyForwards();
  }

  /** Returns true, once, if it waits in a handler of the application's, which might lose it. */
  synchronized boolean needsDropWatch() {
    boolean needs = running == 0 && isWithApplication() && !watchedForDrop;
    watchedForDrop |= needs;
    return needs;
  }

  private void setHolder(@Nullable Bracket next) {
    if (next != null) {
      next.addHeld(1);
    }
    if (holder != null) {
      holder.addHeld(-1);
    }
    holder = next;
  }
}
