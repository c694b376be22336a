package io.hurray4j.transport.internal.verb;

import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.LoopFuture;
import io.hurray4j.transport.internal.wire.Message;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** Ping: either end asks, and the other answers. A peer answers in order, so it needs no stream. */
public final class PingVerb {
  private record Sent(
      Consumer<Duration> onPong, CompletableFuture<?> answer, long nanos, boolean isAwaited) {}

  private final Connection connection;
  private final Queue<Sent> sent = new ArrayDeque<>();

  public PingVerb(Connection connection) {
    this.connection = connection;
  }

  /**
   * Pings the peer, from any thread.
   *
   * @param onPong makes the result from the time until the answer, on the session's thread
   */
  public <T> CompletableFuture<T> ping(Function<Duration, T> onPong) {
    CompletableFuture<T> answer = new LoopFuture<>(connection.link()::inEventLoop);
    connection
        .tasks()
        .post(
            () -> {
              sent.add(
                  new Sent(
                      time -> answer.complete(onPong.apply(time)),
                      answer,
                      System.nanoTime(),
                      true));
              connection.out().send(new Message.Ping(Message.CONTROL_STREAM));
            },
            answer::completeExceptionally);
    return answer;
  }

  /** Pings the peer on the session's thread, with no limit on how long it may take to answer. */
  public CompletableFuture<?> whenRead() {
    CompletableFuture<Duration> answer = new CompletableFuture<>();
    sent.add(new Sent(answer::complete, answer, System.nanoTime(), false));
    connection.out().send(new Message.Ping(Message.CONTROL_STREAM));
    return answer;
  }

  public boolean awaitsAnswer() {
    return !sent.isEmpty() && sent.stream().anyMatch(Sent::isAwaited);
  }

  public void onPing(int streamId) {
    connection.out().send(new Message.Pong(streamId));
  }

  public void onPong() {
    Sent ping = sent.poll();
    if (ping != null) {
      ping.onPong.accept(Duration.ofNanos(System.nanoTime() - ping.nanos));
    }
  }

  /** Fails the pings that somebody waits for. They keep their places, since pongs come in order. */
  public void failAwaited(Throwable cause) {
    List<Sent> awaited = sent.stream().filter(Sent::isAwaited).toList();
    awaited.forEach(ping -> ping.answer.completeExceptionally(cause));
  }

  public void end(Throwable cause) {
    while (!sent.isEmpty()) {
      sent.remove().answer.completeExceptionally(cause);
    }
  }
}
