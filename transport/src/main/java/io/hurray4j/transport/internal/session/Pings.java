package io.hurray4j.transport.internal.session;

import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.wire.Message;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** The pings that await an answer. A peer answers in order. */
public final class Pings {
  private record Sent(CompletableFuture<Duration> answer, long nanos) {}

  private final Queue<Sent> sent = new ArrayDeque<>();

  void send(CompletableFuture<Duration> answer, Outbox out) {
    sent.add(new Sent(answer, System.nanoTime()));
    out.send(new Message.Ping(Message.CONTROL_STREAM));
  }

  void onPong() {
    Sent ping = sent.poll();
    if (ping != null) {
      ping.answer.complete(Duration.ofNanos(System.nanoTime() - ping.nanos));
    }
  }

  void end(Throwable cause) {
    while (!sent.isEmpty()) {
      sent.remove().answer.completeExceptionally(cause);
    }
  }
}
