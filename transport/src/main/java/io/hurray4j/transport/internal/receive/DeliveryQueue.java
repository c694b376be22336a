package io.hurray4j.transport.internal.receive;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.SessionTasks;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Passes whole tensors and requests to the application in the order they arrived, also where a
 * worker has first to put a tensor on its device.
 */
public final class DeliveryQueue {
  /** Something that has arrived. Its action is null while a worker has it. */
  private static final class Slot {
    @Nullable Runnable action;
    List<Tensor> tensors = List.of();

    void discard() {
      Workers.close(tensors);
    }
  }

  /** Takes what came of a tensor. It owns {@code tensors}, which are none after a failure. */
  public interface Outcome {
    void accept(InboundTransfer incoming, List<Tensor> tensors, @Nullable Throwable failure);
  }

  private final SessionTasks mailbox;
  private final Outcome outcome;
  private final Queue<Slot> waiting = new ArrayDeque<>();

  public DeliveryQueue(SessionTasks mailbox, Outcome outcome) {
    this.mailbox = mailbox;
    this.outcome = outcome;
  }

  public void add(InboundTransfer whole) throws Refusal {
    if (waiting.isEmpty() && !whole.blocks()) {
      outcome.accept(whole, whole.finish(), null);
      return;
    }
    Slot slot = new Slot();
    waiting.add(slot);
    mailbox.offload(
        () -> slot.tensors = whole.finish(),
        failure -> {
          slot.action = () -> outcome.accept(whole, slot.tensors, failure);
          runReady();
        },
        slot::discard);
  }

  /** Runs {@code action} once all that arrived before it has been delivered. */
  public void inOrder(Runnable action) {
    Slot slot = new Slot();
    slot.action = action;
    waiting.add(slot);
    runReady();
  }

  private void runReady() {
    while (!waiting.isEmpty() && waiting.element().action != null) {
      requireNonNull(waiting.remove().action).run();
    }
  }

  public void end() {
    waiting.stream().filter(slot -> slot.action != null).forEach(Slot::discard);
    waiting.clear();
  }
}
