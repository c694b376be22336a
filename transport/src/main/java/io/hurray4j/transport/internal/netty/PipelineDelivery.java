package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.internal.connection.Delivery;
import io.hurray4j.transport.internal.connection.Upcalls;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Passes a put or a request down the pipeline, and finds out whether a handler took it.
 *
 * <p>Netty passes an exception onward and never back. So a guard is added after each of the
 * application's handlers, and it sees what that handler throws before a later one can swallow it.
 * The last guard also sees a message that no handler took.
 *
 * <p>A <em>stage</em> is a run of handlers on one executor, and ours is in stage 0. Once the event
 * has passed a stage, an exception there is about something else.
 */
final class PipelineDelivery {
  private static final String UNTAKEN = "no handler took it";

  private final ChannelHandlerContext ctx;
  private final List<Throwable> connectionFailures = new CopyOnWriteArrayList<>();
  private List<String> guardedNames = List.of();
  private List<EventExecutor> otherExecutors = List.of();
  private volatile @Nullable Delivery current;
  private volatile int stagesPassed;

  PipelineDelivery(ChannelHandlerContext ctx) {
    this.ctx = ctx;
  }

  void deliver(Delivery event) {
    addGuards();
    Delivery outer = current;
    current = event;
    Upcalls.run(ChannelHandlerContext::fireChannelRead, ctx, event);
    if (otherExecutors.isEmpty()) {
      current = outer;
      event.delivered();
      return;
    }
    // One at a time, so that an exception on another thread is known to be this one's.
    event.holdLaterOnes(true);
    follow(
        event,
        otherExecutors,
        0,
        () -> {
          current = null;
          stagesPassed = 0;
          event.delivered();
          event.holdLaterOnes(false);
          ctx.channel().flush();
        });
  }

  /** Passes on what has ended the connection, which does not count against any handler. */
  void fireConnectionFailure(Throwable cause) {
    connectionFailures.add(cause);
    ctx.fireExceptionCaught(cause);
  }

  /** Follows {@code event} through each executor, which runs tasks in order, and then back here. */
  private void follow(Delivery event, List<EventExecutor> route, int stage, Runnable arrive) {
    stagesPassed = stage + 1;
    boolean isLast = stage == route.size();
    EventExecutor next = isLast ? ctx.executor() : route.get(stage);
    try {
      next.execute(isLast ? arrive : () -> follow(event, route, stage + 1, arrive));
    } catch (RejectedExecutionException stopped) {
      // If our own has stopped, so has the connection, and the event stays with whoever took it.
      if (!next.equals(ctx.executor())) {
        event.failed("the receiving application has stopped");
        follow(event, route, route.size(), arrive);
      }
    }
  }

  @SuppressWarnings("deprecation") // A guard runs where the handler before it does.
  private void addGuards() {
    ChannelPipeline pipeline = ctx.pipeline();
    List<String> names = pipeline.names();
    if (names.equals(guardedNames)) {
      return;
    }
    List<ChannelHandlerContext> onward =
        names.stream()
            .dropWhile(name -> !name.equals(ctx.name()))
            .map(pipeline::context)
            .filter(Objects::nonNull)
            .toList();
    List<EventExecutor> route = new ArrayList<>();
    for (int i = 0; i < onward.size(); i++) {
      ChannelHandlerContext handler = onward.get(i);
      EventExecutor executor = handler.executor();
      if (!executor.equals(route.isEmpty() ? ctx.executor() : route.getLast())) {
        route.add(executor);
      }
      boolean isLast = i == onward.size() - 1;
      if (handler.handler() instanceof Guard guard) {
        guard.stage = route.size();
      } else if (isLast || (i > 0 && !isGuard(onward.get(i + 1)))) {
        EventExecutor own = executor.equals(ctx.channel().eventLoop()) ? null : executor;
        pipeline.addAfter(own, handler.name(), null, new Guard(route.size()));
      }
    }
    guardedNames = pipeline.names();
    otherExecutors = route;
  }

  private static boolean isGuard(ChannelHandlerContext handler) {
    return handler.handler() instanceof Guard;
  }

  private final class Guard extends ChannelInboundHandlerAdapter {
    private volatile int stage;

    Guard(int stage) {
      this.stage = stage;
    }

    @Override
    public void channelRead(ChannelHandlerContext guard, Object message) {
      Delivery event = current;
      if (event == null || !event.equals(message)) {
        guard.fireChannelRead(message);
        return;
      }
      if (ctx.executor().inEventLoop()) {
        addGuards(); // A handler may have added another while it had the message.
      }
      boolean isLast = guard.equals(guard.pipeline().lastContext());
      if (isLast && !guard.channel().eventLoop().inEventLoop()) {
        event.failed(UNTAKEN); // The pipeline's tail releases it only later, on the event loop.
      }
      guard.fireChannelRead(message);
      // The pipeline's tail releases it. An embedded channel keeps it for the test to read.
      if (isLast && event.refCnt() == 0) {
        event.failed(UNTAKEN);
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext guard, Throwable cause) {
      Delivery event = current;
      if (event != null && stage >= stagesPassed && !connectionFailures.contains(cause)) {
        event.failed("the receiving application failed");
      }
      guard.fireExceptionCaught(cause);
    }
  }
}
