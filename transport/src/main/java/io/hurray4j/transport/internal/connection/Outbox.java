package io.hurray4j.transport.internal.connection;

import io.hurray4j.transport.internal.wire.Message;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Orders what a session sends. Acknowledgements are held until something else is sent or the read
 * ends, and then follow the releases: a sender that is woken by its answer finds its memory free,
 * and a run of puts costs one release.
 */
public final class Outbox {
  private final Link link;
  private final Queue<Message> acknowledgements = new ArrayDeque<>();
  private Runnable sendReleases = () -> {};
  private Supplier<CompletableFuture<?>> sendPing = () -> CompletableFuture.completedFuture(null);

  public Outbox(Link link) {
    this.link = link;
  }

  public void sendReleasesWith(Runnable sender) {
    sendReleases = sender;
  }

  public void sendPingsWith(Supplier<CompletableFuture<?>> sender) {
    sendPing = sender;
  }

  /** Pings the peer. The future ends when it has read all that was sent so far, or has gone. */
  public CompletableFuture<?> whenRead() {
    return sendPing.get();
  }

  public void send(Message message) {
    if (!acknowledgements.isEmpty()) {
      drain();
    }
    link.send(message);
  }

  public void acknowledge(int streamId) {
    acknowledgements.add(new Message.PutAck(streamId));
  }

  public void drain() {
    sendReleases.run();
    for (Message ack = acknowledgements.poll(); ack != null; ack = acknowledgements.poll()) {
      link.send(ack);
    }
  }
}
