package io.hurray4j.transport.internal.netty;

import io.hurray4j.transport.Transfer;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * Completes the promises of what the application writes to the channel. A write that is not a
 * transfer, such as an empty buffer with a listener, waits for the transfers written before it.
 */
final class OrderedWrites {
  /** A run of transfers, and the write that follows it. */
  private static final class Run {
    int unanswered;
    Runnable following = () -> {};
  }

  private final ChannelHandlerContext ctx;
  private final ChannelOutput output;
  private final Queue<Run> earlier = new ArrayDeque<>();
  private Run latest = new Run();

  OrderedWrites(ChannelHandlerContext ctx, ChannelOutput output) {
    this.ctx = ctx;
    this.output = output;
  }

  /** Ties {@code promise} to a transfer, whose result goes to {@code onResult} first. */
  <T> void addTransfer(Transfer<T> transfer, ChannelPromise promise, Consumer<T> onResult) {
    Run run = latest;
    run.unanswered++;
    // A void promise would report a refusal as an exception, which closes the whole connection.
    ChannelPromise outcome = promise.isVoid() ? ctx.newPromise() : promise;
    outcome.addListener(
        done -> {
          if (done.isCancelled()) {
            transfer.cancel(false);
          }
          if (ctx.executor().inEventLoop()) {
            onAnswered(run);
          } else {
            ctx.executor().execute(() -> onAnswered(run));
          }
        });
    var unused =
        transfer.whenComplete(
            (value, failure) -> {
              if (failure != null) {
                outcome.tryFailure(failure);
              } else {
                onResult.accept(value);
                outcome.trySuccess();
              }
            });
  }

  void addOther(Object message, ChannelPromise promise) {
    Runnable write = () -> output.writeOther(message, promise);
    if (latest.unanswered == 0 && earlier.isEmpty()) {
      write.run();
    } else {
      latest.following = write;
      earlier.add(latest);
      latest = new Run();
    }
  }

  private void onAnswered(Run run) {
    run.unanswered--;
    while (!earlier.isEmpty() && earlier.element().unanswered == 0) {
      earlier.remove().following.run();
      ctx.flush();
    }
  }
}
