package io.hurray4j.transport.internal.verb;

import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.receive.DeliveryQueue;
import io.hurray4j.transport.internal.receive.InboundTransfer;
import io.hurray4j.transport.internal.send.SendTask;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One use of a verb, at one end: the state of its stream id. A verb overrides the messages that it
 * expects, and any other ends the stream. Only the session's thread uses it, unless a method says
 * otherwise.
 */
public abstract class Stream extends SendTask implements DeliveryQueue.Recipient {
  // About the heap that a decoded descriptor takes for each of its bytes, and that a part takes.
  private static final int HEAP_PER_HEADER_BYTE = 8;
  private static final int HEAP_PER_HEADER = 512;
  private static final int BARE_RESULT_BYTES = 32;

  // Streams and StreamQuota keep their state for this stream here.
  int id;
  int serial; // It counts a connection's streams, and may wrap.
  boolean isOver;
  @Nullable StreamQuota countedBy;
  long headerBytes;
  long heapBytes;
  long unfinishedBytes;
  boolean awaitsPeer;

  /** Returns the connection's parts. A client's stream has them once it has been submitted. */
  abstract Context context();

  /** Returns the tensor whose bytes are due on this stream, if there is one. */
  @Nullable InboundTransfer inbound() {
    return null;
  }

  /** Called when a part of {@link #inbound} has ended. */
  void onPartEnd(InboundTransfer transfer) throws Refusal {}

  public void onDescriptor(Message.Descriptor message) throws Refusal {
    throw noTensorDue(id);
  }

  public void onAck() throws Refusal {
    throw noAnswerDue(id);
  }

  /** Takes a {@code NAME} or a {@code RESULT}. */
  public void onEnvelope(Envelope envelope) throws Refusal {
    throw Refusal.unexpected("no " + envelope.getKind() + " is due on this stream");
  }

  /** Discards the tensors that are arriving, ahead of {@link #onFailed}. It may be called twice. */
  void releaseInbound() {}

  /** Called once if an error or the connection's end closes the stream. */
  abstract void onFailed(Throwable cause);

  /** Called when this end begins to close. A stream that could wait for long gives up. */
  void onClosing() {}

  /** Returns what the peer may still send on this id after an error. */
  Streams.InFlight inFlight() {
    return Streams.InFlight.ONE_TENSOR;
  }

  @Override
  protected @Nullable String key() {
    return null;
  }

  @Override
  protected Turn takeTurn() throws Refusal, IOException {
    return Turn.DONE;
  }

  @Override
  public final void onArrived(List<DefaultReceivedTensor> tensors) {
    if (isOver) {
      tensors.forEach(DefaultReceivedTensor::close);
    } else {
      onWhole(tensors);
    }
  }

  /** Takes over the tensors that were given to {@link #finishArriving}. */
  void onWhole(List<DefaultReceivedTensor> tensors) {
    throw new IllegalStateException("this verb receives no tensor");
  }

  @Override
  public final void giveUp(Refusal refusal) {
    context().streams().giveUp(this, refusal);
  }

  /** Returns the tensor whose bytes are due, or refuses a message that brings some. */
  public final InboundTransfer requireInbound() throws Refusal {
    InboundTransfer transfer = inbound();
    if (transfer == null) {
      throw noTensorDue(id);
    }
    return transfer;
  }

  public final void onData(Message.Data data) throws Refusal {
    context().streams().addUnfinished(this, requireInbound().onData(data));
  }

  public final void onLocator(DataPlane plane, Envelope locator) throws Refusal {
    context().streams().addUnfinished(this, requireInbound().onLocator(plane, locator));
  }

  public final void onEnd() throws Refusal {
    InboundTransfer transfer = requireInbound();
    transfer.endPart();
    onPartEnd(transfer);
  }

  /** Counts the heap for a name or a descriptor of so many bytes, until the stream closes. */
  final void chargeHeap(long wireBytes) throws Refusal {
    long bytes = HEAP_PER_HEADER + wireBytes * HEAP_PER_HEADER_BYTE;
    context().connection().heap().charge(bytes);
    heapBytes += bytes;
  }

  /**
   * Returns whether this is a result that says little more than "done". No heap is charged for one:
   * refusing it would tell a client that a write had failed, when the store has made it.
   */
  static boolean isBareResult(Envelope header) {
    return header.getKind() == Envelope.Kind.RESULT
        && header.getCount() == 0
        && header.getSerializedSize() <= BARE_RESULT_BYTES;
  }

  /** Gives away transfers that are whole. They come back through {@link #onWhole}. */
  final void finishArriving(List<InboundTransfer> whole) throws Refusal {
    context().streams().setAwaitsPeer(this, false);
    context().receiver().deliveries().add(whole, this);
  }

  static Refusal noTensorDue(int streamId) {
    return Refusal.unexpected("no tensor is due on stream " + Integer.toUnsignedString(streamId));
  }

  static Refusal noAnswerDue(int streamId) {
    return Refusal.unexpected(
        "no whole tensor awaits an answer on stream " + Integer.toUnsignedString(streamId));
  }
}
