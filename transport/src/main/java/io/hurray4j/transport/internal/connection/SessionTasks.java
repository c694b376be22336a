package io.hurray4j.transport.internal.connection;

import io.hurray4j.transport.internal.wire.Refusal;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries work from other threads to a session, and blocking work from it to a worker. */
public final class SessionTasks {
  private record Task(Runnable action, Consumer<Throwable> ifEnded) {}

  /** What a worker does. */
  public interface Work {
    void run() throws Refusal;
  }

  private final Link link;
  private final Queue<Task> queue = new ConcurrentLinkedQueue<>();
  private volatile @Nullable Throwable ended;

  public SessionTasks(Link link) {
    this.link = link;
  }

  /**
   * Has the session's next poll run {@code task}. If the session ends first, {@code ifEnded} is
   * given the cause instead, on any thread.
   */
  public void add(Runnable task, Consumer<Throwable> ifEnded) {
    queue.add(new Task(task, ifEnded));
    Throwable cause = ended;
    if (cause != null) {
      end(cause);
    }
  }

  /** As {@link #add}, and asks for that poll. */
  public void post(Runnable task, Consumer<Throwable> ifEnded) {
    add(task, ifEnded);
    link.wake();
  }

  /** Runs {@code work} on a worker, and posts {@code then} with what it threw, or with null. */
  public void offload(Work work, Consumer<@Nullable Throwable> then, Runnable ifEnded) {
    Workers.run(
        () -> {
          Throwable failure = attempt(work);
          post(() -> then.accept(failure), cause -> ifEnded.run());
        });
  }

  private static @Nullable Throwable attempt(Work work) {
    try {
      work.run();
      return null;
    } catch (Refusal | RuntimeException | Error failure) {
      return failure;
    }
  }

  public boolean isEmpty() {
    return queue.isEmpty();
  }

  public void runAll() {
    for (Task next = queue.poll(); next != null; next = queue.poll()) {
      next.action.run();
    }
  }

  public void end(Throwable cause) {
    ended = cause;
    for (Task next = queue.poll(); next != null; next = queue.poll()) {
      next.ifEnded.accept(cause);
    }
  }
}
