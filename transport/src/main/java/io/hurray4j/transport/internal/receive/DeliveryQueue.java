package io.hurray4j.transport.internal.receive;

import static java.util.Objects.requireNonNull;

import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Passes whole tensors and requests on in the order they arrived, also where a worker has first to
 * put a tensor on its device, or the application is still busy with an earlier one.
 */
public final class DeliveryQueue {
  /** Takes what came of some transfers. */
  public interface Recipient {
    /** Takes over the tensors. */
    void onArrived(List<DefaultReceivedTensor> tensors);

    /** They could not be finished, and nothing of them is held. */
    void giveUp(Refusal refusal);
  }

  /** Something that has arrived. Its action is null while a worker has it. */
  private static final class Slot {
    @Nullable Runnable action;
    List<DefaultReceivedTensor> tensors = List.of();

    void discard() {
      tensors.forEach(DefaultReceivedTensor::close);
    }
  }

  private final Connection connection;
  private final Queue<Slot> waiting = new ArrayDeque<>();
  private int holds;

  DeliveryQueue(Connection connection) {
    this.connection = connection;
  }

  /** Takes over whole transfers, which {@code recipient} gets together. */
  public void add(List<InboundTransfer> whole, Recipient recipient) throws Refusal {
    boolean blocks = false;
    for (InboundTransfer transfer : whole) {
      blocks |= transfer.blocks();
    }
    if (!blocks && isClear()) {
      hand(whole, finish(whole), recipient);
      return;
    }
    Slot slot = new Slot();
    Runnable handOver = () -> hand(whole, slot.tensors, recipient);
    if (!blocks) {
      slot.tensors = finish(whole);
      slot.action = handOver;
      waiting.add(slot);
      return;
    }
    waiting.add(slot);
    connection
        .tasks()
        .offload(
            () -> slot.tensors = finish(whole),
            failure -> {
              slot.action =
                  failure == null ? handOver : () -> recipient.giveUp(Refusal.of(failure));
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

  /** Returns whether nothing waits here, and nothing would. */
  public boolean isClear() {
    return holds == 0 && waiting.isEmpty();
  }

  void hold(boolean held) {
    holds += held ? 1 : -1;
    runReady();
  }

  private static List<DefaultReceivedTensor> finish(List<InboundTransfer> whole) throws Refusal {
    List<DefaultReceivedTensor> tensors = new ArrayList<>(whole.size());
    try {
      for (InboundTransfer transfer : whole) {
        tensors.add(transfer.finish());
      }
      return tensors;
    } catch (Refusal | RuntimeException failure) {
      tensors.forEach(DefaultReceivedTensor::close);
      whole.forEach(InboundTransfer::discard);
      throw Refusal.of(failure);
    }
  }

  private void hand(
      List<InboundTransfer> whole, List<DefaultReceivedTensor> tensors, Recipient recipient) {
    for (int i = 0; i < tensors.size(); i++) {
      DefaultReceivedTensor tensor = tensors.get(i);
      connection.metrics().received(tensor.key(), tensor.path(), whole.get(i).totalBytes());
    }
    recipient.onArrived(tensors);
  }

  private void runReady() {
    while (holds == 0 && !waiting.isEmpty() && waiting.element().action != null) {
      requireNonNull(waiting.remove().action).run();
    }
  }

  public void end() {
    waiting.stream().filter(slot -> slot.action != null).forEach(Slot::discard);
    waiting.clear();
  }
}
