package io.hurray4j.transport.internal.pipeline;

import io.hurray4j.transport.internal.connection.Delivery;
import io.hurray4j.transport.internal.connection.SessionTasks;
import io.hurray4j.transport.internal.connection.Upcalls;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Passes puts and requests down the pipeline, and settles each once the application has had it.
 *
 * <p>Netty tells a handler nothing about a message that it has passed on: not where it waits, nor
 * that a later handler threw. So while deliveries are unsettled, each later handler that reads is
 * wrapped in a {@link Bracket}. Between deliveries the pipeline holds nothing of this.
 *
 * <p>The public methods run on the session's thread, and the others on any handler's.
 */
public final class PipelineDelivery {
  // The delivery that a handler is running with on this thread, against which an exception counts.
  private static final ThreadLocal<@Nullable TrackedDelivery> CURRENT = new ThreadLocal<>();

  private record Paused(TrackedDelivery tracked, Runnable enter) {}

  private final ChannelHandlerContext ctx;
  private final SessionTasks tasks;

  // Guarded by this.
  private final Map<ChannelHandlerContext, Bracket> brackets = new HashMap<>();
  private List<String> guardedNames = List.of();
  private long bracketsMade;
  private volatile boolean hasReaders;
  private volatile boolean closed;

  // The session's thread alone uses these.
  private final Queue<Paused> paused = new ArrayDeque<>();
  private @Nullable TrackedDelivery resumed;
  private boolean held;
  private boolean guarding;
  private int unsettled;

  public PipelineDelivery(ChannelHandlerContext ctx, SessionTasks tasks) {
    this.ctx = ctx;
    this.tasks = tasks;
  }

  public void deliver(Delivery delivery) {
    TrackedDelivery tracked = new TrackedDelivery(this, delivery);
    delivery.setWatcher(tracked);
    unsettled++;
    guarding = true;
    removeObsoleteGuards();
    guardNewHandlers();
    forward(ctx, tracked, !hasReaders);
    if (leave(tracked)) {
      settle(delivery);
    }
  }

  private void settle(Delivery delivery) {
    unsettled--;
    delivery.delivered();
  }

  void settleLater(Delivery delivery) {
    tasks.post(() -> settle(delivery), ended -> {});
  }

  @Nullable TrackedDelivery find(Object message) {
    return !closed
            && message instanceof Delivery delivery
            && delivery.watcher() instanceof TrackedDelivery tracked
            && tracked.belongsTo(this)
        ? tracked
        : null;
  }

  /** Fires a delivery from {@code from}; {@code isLast} says that no handler after it reads. */
  void forward(ChannelHandlerContext from, TrackedDelivery tracked, boolean isLast) {
    Delivery delivery = tracked.delivery();
    if (isLast && from.channel() instanceof EmbeddedChannel) {
      tracked.onUse(Delivery.Use.FINISHED); // The channel keeps it for a test to read.
    } else if (isLast) {
      delivery.untaken();
    }
    try {
      from.fireChannelRead(delivery);
    } catch (RejectedExecutionException stopped) {
      delivery.failed("the receiving application has stopped");
    }
  }

  /** Runs the handler after {@code guard} with a delivery, once {@code announce} has said so. */
  void enter(ChannelHandlerContext guard, TrackedDelivery tracked, Runnable announce) {
    if (guard.executor().equals(ctx.executor())
        && (held || (!paused.isEmpty() && !tracked.equals(resumed)))) {
      tracked.passOn();
      paused.add(new Paused(tracked, () -> enter(guard, tracked, announce)));
      return;
    }
    announce.run();
    TrackedDelivery outer = CURRENT.get();
    CURRENT.set(tracked);
    try {
      Upcalls.run(ChannelHandlerContext::fireChannelRead, guard, tracked.delivery());
    } finally {
      CURRENT.set(outer);
      if (leave(tracked)) {
        settleLater(tracked.delivery());
      }
    }
  }

  private static boolean leave(TrackedDelivery tracked) {
    boolean settled = tracked.leave();
    if (!settled && tracked.needsDropWatch()) {
      tracked.delivery().refuseIfDropped();
    }
    return settled;
  }

  void onException() {
    TrackedDelivery current = CURRENT.get();
    if (!closed && current != null && current.belongsTo(this)) {
      current.delivery().failed("the receiving application failed");
    }
  }

  /**
   * Pauses the deliveries that a queue in the pipeline lets out, or resumes them. While a store
   * copies one put on another thread, none may overtake it.
   */
  public void setHeld(boolean isHeld) {
    held = isHeld;
    while (!held && !paused.isEmpty()) {
      Paused next = paused.remove();
      resumed = next.tracked;
      next.enter.run();
    }
    resumed = null;
  }

  /** Brackets the handlers that have been added since the last look. */
  synchronized void guardNewHandlers() {
    if (closed || ctx.pipeline().names().equals(guardedNames)) {
      return;
    }
    for (ChannelHandlerContext later : laterHandlers()) {
      Reader reader = Bracket.isGuard(later.handler()) ? null : Reader.of(later.handler());
      if (reader != null && !brackets.containsKey(later)) {
        Bracket bracket = new Bracket(this, later, reader);
        brackets.put(later, bracket);
        bracket.add("hurray4j-guard-" + bracketsMade++);
      }
    }
    guardedNames = ctx.pipeline().names();
    List<Reader> followers = new ArrayList<>();
    for (ChannelHandlerContext later : laterHandlers().reversed()) {
      Bracket.setFollowers(later.handler(), List.copyOf(followers));
      Bracket bracket = brackets.get(later);
      if (bracket != null) {
        followers.add(bracket.reader());
      }
    }
    hasReaders = !followers.isEmpty();
  }

  private List<ChannelHandlerContext> laterHandlers() {
    List<String> names = ctx.pipeline().names();
    return names.subList(names.indexOf(ctx.name()) + 1, names.size()).stream()
        .map(ctx.pipeline()::context)
        .filter(Objects::nonNull)
        .toList();
  }

  private synchronized void removeObsoleteGuards() {
    for (var all = brackets.values().iterator(); all.hasNext(); ) {
      Bracket bracket = all.next();
      if (bracket.isObsolete()) {
        bracket.remove();
        all.remove();
      }
    }
  }

  /** Takes the guards out if every delivery is settled. A run of deliveries shares them. */
  public void removeGuardsIfIdle() {
    if (guarding && unsettled == 0) {
      guarding = false;
      removeGuards();
    }
  }

  private synchronized void removeGuards() {
    brackets.values().forEach(Bracket::remove);
    brackets.clear();
    guardedNames = List.of();
  }

  /** Stops tracking, because the session has ended. What handlers hold stays theirs. */
  public void close() {
    closed = true;
    paused.forEach(waiting -> waiting.tracked.delivery().release());
    paused.clear();
    if (ctx.channel().isActive()) { // Otherwise Netty is emptying the pipeline.
      removeGuards();
    }
  }
}
