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
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Gives tasks their turns, and takes their tensors through planning, preparing and sending. */
public final class Sender {
  private final Connection connection;
  private final Planes planes;
  private final PlaneSelector selector;
  private final Inliner inliner;
  private final SendScheduler scheduler;
  private boolean blocked;
  private boolean lentInTurn;

  public Sender(Connection connection, Planes planes, PeerCapabilities peer, Validator validator) {
    this.connection = connection;
    this.planes = planes;
    this.selector = new PlaneSelector(planes, peer, validator);
    this.inliner = new Inliner(connection, peer, selector);
    this.scheduler = new SendScheduler(connection.options().interleaving());
  }

  public Inliner inliner() {
    return inliner;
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
    if ((!transfer.isPlanned() && !plan(task, transfer)) || !isWritten(task, transfer)) {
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
    transfer.setPlan(selector.plan(transfer));
    return true;
  }

  /**
   * Returns whether the work that writes a tensor's buffers on a device has run. If not, {@code
   * task} is parked until some of it has, and no other task waits.
   */
  public boolean isWritten(SendTask task, OutboundTransfer transfer) {
    for (OutboundPart part : transfer.parts()) {
      CompletableFuture<?> write = part.pendingWrite();
      if (write != null) {
        parkUntil(write, task);
        return false;
      }
    }
    return true;
  }

  private void parkUntil(CompletableFuture<?> step, SendTask task) {
    var unused =
        step.whenComplete(
            (ignored, failure) -> connection.tasks().post(() -> goOn(task, failure), cause -> {}));
  }

  private void offload(SendTask task, SessionTasks.Work work) {
    connection.tasks().offload(work, failure -> goOn(task, failure), () -> {});
  }

  private void goOn(SendTask task, @Nullable Throwable failure) {
    if (failure != null) {
      task.giveUp(Refusal.of(failure));
    } else {
      scheduler.resume(task);
    }
  }

  /** Sends a turn's worth of a prepared tensor. {@code DONE} says that one part has ended. */
  public SendTask.Turn send(SendTask task, int streamId, OutboundTransfer transfer)
      throws IOException {
    lentInTurn |= !transfer.plan().plane().path().copies();
    SendTask.Turn turn = transfer.advance(streamId, connection.out());
    CompletableFuture<?> awaited = transfer.awaited();
    if (turn == SendTask.Turn.PARKED && awaited != null) {
      parkUntil(awaited, task);
    }
    return turn;
  }
}
