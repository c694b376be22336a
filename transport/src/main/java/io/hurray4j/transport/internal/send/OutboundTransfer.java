package io.hurray4j.transport.internal.send;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.connection.SessionTasks;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One tensor on its way out, with its members if it is a composite, and how far it has been sent.
 */
public final class OutboundTransfer {
  /** What a worker does to each part. */
  interface PartWork {
    void on(OutboundPart part) throws Refusal;
  }

  /**
   * How a verb wants its tensors sent.
   *
   * @param store the allocator of a store whose client the peer is, or null
   * @param onProgress told of the payload bytes as they are sent
   */
  public record Terms(
      Announcer announcer,
      AccessPolicy policy,
      RequestedPlacement placement,
      @Nullable Allocator store,
      LongConsumer onProgress) {}

  private final List<OutboundPart> parts;
  private final Terms terms;
  private final long totalBytes;
  // One hold is its own. A worker takes another, so that a cancellation cannot free under it.
  private final AtomicInteger holds = new AtomicInteger(1);
  private boolean released;
  private @Nullable SendPlan plan;
  private int partsSent;
  private @Nullable CompletableFuture<?> awaited;
  private boolean announced;
  private int buffer;
  private long inBuffer;
  private long inPart;

  /** Takes a hold on every buffer of {@code tensors}, until it is sent or released. */
  public OutboundTransfer(List<Tensor> tensors, Terms terms) {
    Composites.requireWhole(tensors);
    this.terms = terms;
    this.parts = new ArrayList<>(tensors.size());
    long bytes = 0;
    try {
      for (Tensor tensor : tensors) {
        parts.add(new OutboundPart(tensor, terms.store));
        bytes += parts.getLast().payloadBytes();
      }
    } catch (RuntimeException | Error failure) {
      parts.forEach(OutboundPart::release);
      throw failure;
    }
    this.totalBytes = bytes;
  }

  List<OutboundPart> parts() {
    return parts;
  }

  AccessPolicy policy() {
    return terms.policy;
  }

  RequestedPlacement placement() {
    return terms.placement;
  }

  boolean isPlanned() {
    return plan != null;
  }

  SendPlan plan() {
    return requireNonNull(plan);
  }

  void setPlan(SendPlan chosen) {
    plan = chosen;
  }

  /** Returns how it goes, once it has been prepared. */
  public Receipt receipt() {
    return plan().receipt();
  }

  public long totalBytes() {
    return totalBytes;
  }

  public int partCount() {
    return parts.size();
  }

  /** Returns how many parts have had their end sent. */
  public int partsSent() {
    return partsSent;
  }

  public boolean isSent() {
    return partsSent == parts.size();
  }

  Message announcement(int streamId, SendPlan.Part part) {
    return terms.announcer.announce(streamId, part.wire(), part.totalBytes());
  }

  /** Sends as much of the current part as one turn allows: at most one full data frame. */
  SendTask.Turn advance(int streamId, Outbox out) throws IOException {
    DataPlane plane = plan().plane();
    OutboundPart part = parts.get(partsSent);
    if (!announced) {
      announced = true;
      out.send(announcement(streamId, plan().parts().get(partsSent)));
    }
    for (long inTurn = 0; buffer < part.bufferCount(); ) {
      if (released) { // Writing closed the connection.
        return SendTask.Turn.PARKED;
      } else if (inBuffer == part.handle(buffer).byteSize()) {
        buffer++;
        inBuffer = 0;
      } else if (plane.isBulk(inTurn + 1)) {
        return SendTask.Turn.AGAIN;
      } else if (mustWaitFor(plane.awaited(part, buffer))) {
        return SendTask.Turn.PARKED;
      } else {
        long sent = plane.send(streamId, part, buffer, inBuffer, inPart);
        if (sent == 0) {
          return SendTask.Turn.BLOCKED;
        }
        inBuffer += sent;
        inPart += sent;
        inTurn += sent;
        terms.onProgress.accept(sent);
      }
    }
    out.send(new Message.DataEnd(streamId));
    announced = false;
    buffer = 0;
    inPart = 0;
    if (++partsSent == parts.size()) {
      release();
    }
    return SendTask.Turn.DONE;
  }

  /** Notes that all of it has gone by {@code used}, inside another message. */
  void markSent(SendPlan used) {
    plan = used;
    partsSent = parts.size();
    terms.onProgress.accept(totalBytes);
    release();
  }

  private boolean mustWaitFor(@Nullable CompletableFuture<?> step) {
    awaited = step == null || step.state() == Future.State.SUCCESS ? null : step;
    return awaited != null;
  }

  /** Returns what the last turn was parked for, if it was the plane's wish; or null. */
  @Nullable CompletableFuture<?> awaited() {
    return awaited;
  }

  /** Returns work for another thread, under which the buffers stay held. It must be run. */
  SessionTasks.Work onEachPart(PartWork work) {
    holds.incrementAndGet();
    return () -> {
      try {
        for (OutboundPart part : parts) {
          work.on(part);
        }
      } finally {
        dropHold();
      }
    };
  }

  /** Lets go of the buffers. Leases keep their own holds. A second call does nothing. */
  public void release() {
    if (!released) {
      released = true;
      dropHold();
    }
  }

  private void dropHold() {
    if (holds.decrementAndGet() == 0) {
      parts.forEach(OutboundPart::release);
    }
  }
}
