package io.hurray4j.transport.internal.send;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.connection.SessionTasks;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A put or a reply: its parts, and how far they have been sent. */
public final class OutboundTransfer extends SendTask {
  /** What came of a turn. */
  enum Step {
    MORE,
    BLOCKED,
    PART_SENT
  }

  final List<OutboundPart> parcels;
  final byte[] keyBytes;
  final AccessPolicy policy;
  final RequestedPlacement wish;
  private final TransferFuture<Receipt> future = new TransferFuture<>(this::abort);

  // One hold is the job's own. A worker takes another, so that a cancellation cannot free under it.
  private final AtomicInteger holds = new AtomicInteger(1);
  private boolean released;

  /** How it goes; null until that has been chosen. */
  @Nullable SendPlan route;

  /** The parts whose end has been sent, and those that have been acknowledged. */
  int partsSent;

  int partsAcknowledged;

  private boolean announced;
  private int buffer;
  private long inBuffer;
  private long inPart;

  public OutboundTransfer(
      String key, List<Tensor> parts, AccessPolicy policy, RequestedPlacement wish) {
    super(key);
    Composites.requireWhole(parts);
    this.keyBytes = Text.encode(key);
    this.policy = policy;
    this.wish = wish;
    this.parcels = new ArrayList<>(parts.size());
    try {
      for (Tensor part : parts) {
        OutboundPart parcel = new OutboundPart(part);
        parcels.add(parcel);
        future.addTotal(parcel.payloadBytes);
      }
    } catch (RuntimeException | Error failure) {
      parcels.forEach(OutboundPart::release);
      throw failure;
    }
  }

  public long totalBytes() {
    return future.totalBytes();
  }

  boolean isSent() {
    return partsSent == parcels.size();
  }

  @Override
  boolean isBulk() {
    return route != null && route.plane().isBulk(totalBytes());
  }

  @Override
  public TransferFuture<Receipt> future() {
    return future;
  }

  /** Sends as much of the current part as one turn allows: at most one full data frame. */
  Step advance(Outbox out) throws IOException {
    SendPlan chosen = requireNonNull(route);
    OutboundPart parcel = parcels.get(partsSent);
    if (!announced) {
      announced = true;
      out.send(announcement(streamId, chosen.parts().get(partsSent)));
    }
    for (long inTurn = 0; buffer < parcel.bufferCount(); ) {
      if (inBuffer == parcel.handle(buffer).byteSize()) {
        buffer++;
        inBuffer = 0;
      } else if (chosen.plane().isBulk(inTurn + 1)) {
        return Step.MORE;
      } else {
        long sent = chosen.plane().send(streamId, parcel, buffer, inBuffer, inPart);
        if (sent == 0) {
          return Step.BLOCKED;
        }
        inBuffer += sent;
        inPart += sent;
        inTurn += sent;
        future.addTransferred(sent);
      }
    }
    out.send(new Message.DataEnd(streamId));
    partsSent++;
    announced = false;
    buffer = 0;
    inPart = 0;
    return Step.PART_SENT;
  }

  /** Returns the message that begins a part. */
  Message announcement(int stream, SendPlan.Part part) {
    return wish.isRequest()
        ? new Message.Descriptor(stream, part.wire(), part.totalBytes(), 0, 1)
        : new Message.Put(stream, keyBytes, part.wire(), part.totalBytes());
  }

  /** Returns work for another thread, under which the buffers stay held. It must be run. */
  SessionTasks.Work onEachParcel(OutboundPart.Work work) {
    holds.incrementAndGet();
    return () -> {
      try {
        for (OutboundPart parcel : parcels) {
          work.on(parcel);
        }
      } finally {
        dropHold();
      }
    };
  }

  @Override
  public void releaseBuffers() {
    if (!released) {
      released = true;
      dropHold();
    }
  }

  private void dropHold() {
    if (holds.decrementAndGet() == 0) {
      parcels.forEach(OutboundPart::release);
    }
  }
}
