package io.hurray4j.transport.internal.send;

import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.SessionTasks;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.wire.PeerCapabilities;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.util.function.BooleanSupplier;

/** Gives tasks their turns, and takes their tensors through planning, preparing and sending. */
public final class Sender {
  private final Connection connection;
  private final Planes planes;
  private final PlaneSelector selector;
  private final SendScheduler scheduler;
  private boolean blocked;
  private boolean lentInTurn;

  public Sender(Connection connection, Planes planes, PeerCapabilities peer, Validator validator) {
    this.connection = connection;
    this.planes = planes;
    this.selector = new PlaneSelector(planes, peer, validator);
    this.scheduler = new SendScheduler(connection.options().interleaving());
  }

  /** Returns whether a transfer waits for the peer to read the side channel. */
  public boolean isBlocked() {
    return blocked;
  }

  public void enqueue(SendTask task) {
    scheduler.add(task);
  }

  /** Gives a task that was parked another turn. */
  public void resume(SendTask task) {
    scheduler.resume(task);
  }

  public void parkUntilStreamIsFree(SendTask task) {
    scheduler.parkUntilStreamIsFree(task);
  }

  public void remove(SendTask task) {
    scheduler.remove(task);
  }

  /** Gives tasks their turns for as long as the link takes more. */
  public void pump(BooleanSupplier streamIsFree) throws IOException {
    Link link = connection.link();
    blocked = false;
    while (!blocked && link.isWritable()) {
      SendTask task = scheduler.next(streamIsFree.getAsBoolean());
      if (task == null) {
        return;
      }
      lentInTurn = false;
      try {
        switch (task.takeTurn()) {
          case AGAIN -> scheduler.resume(task);
          case BLOCKED -> {
            scheduler.resume(task);
            blocked = true;
            link.wakeLater();
          }
          case PARKED -> {}
          case DONE -> scheduler.remove(task);
        }
      } catch (Refusal refusal) {
        task.giveUp(refusal);
      }
      if (lentInTurn) { // Data frames are left to gather, since their cost is the kernel's.
        link.checkpoint();
      }
    }
  }

  /** Gets a tensor ready to be sent. Returns false if {@code task} has been parked meanwhile. */
  public boolean prepare(SendTask task, OutboundTransfer transfer) throws Refusal {
    if (!transfer.isPlanned() && !plan(task, transfer)) {
      return false;
    }
    return !transfer.plan().plane().isBulk(transfer.totalBytes()) || scheduler.admitBulk(task);
  }

  private boolean plan(SendTask task, OutboundTransfer transfer) throws Refusal {
    for (OutboundPart part : transfer.parts()) {
      if (!part.isLoaded()) {
        planes.requireCopyAllowed(transfer.policy(), "a buffer is not loaded yet");
        offload(task, transfer.onEachPart(OutboundPart::load));
        return false;
      }
    }
    SendPlan plan = selector.plan(transfer);
    transfer.setPlan(plan);
    for (OutboundPart part : transfer.parts()) {
      if (plan.plane().mustPrepare(part)) {
        offload(task, transfer.onEachPart(plan.plane()::prepare));
        return false;
      }
    }
    return true;
  }

  private void offload(SendTask task, SessionTasks.Work work) {
    connection
        .tasks()
        .offload(
            work,
            failure -> {
              if (failure != null) {
                task.giveUp(Refusal.of(failure));
              } else {
                scheduler.resume(task);
              }
            },
            () -> {});
  }

  /** Sends a turn's worth of a prepared tensor. {@code DONE} says that one part has ended. */
  public SendTask.Turn send(int streamId, OutboundTransfer transfer) throws IOException {
    lentInTurn |= !transfer.plan().plane().path().copies();
    return transfer.advance(streamId, connection.out());
  }
}
