package io.hurray4j.transport.internal.verb;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.receive.Expectation;
import io.hurray4j.transport.internal.receive.InboundTransfer;
import io.hurray4j.transport.internal.send.Announcer;
import io.hurray4j.transport.internal.send.OutboundTransfer;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An operation at the server, from its envelope until its result has been sent. Its public methods
 * but those for messages may be called from any thread.
 */
public final class InboundOperation extends AnsweredStream {
  private final Application application;
  private final Envelope header;
  private final long beganNanos = System.nanoTime();
  private RequestedPlacement placement = RequestedPlacement.AS_IT_IS;
  private @Nullable InboundGroup inputs;
  private @Nullable OutboundGroup result;
  private @Nullable Future<?> deadline;

  InboundOperation(Context context, Application application, Envelope header) {
    super(context);
    this.application = application;
    this.header = header;
  }

  void begin() throws Refusal {
    Envelope.Kind kind = header.getKind();
    GroupLimits limits = GroupLimits.ofRequest(kind, context().connection().limits());
    limits.requireName(header.getName());
    application.admit(header);
    if (OperationKinds.fetches(kind)) {
      placement =
          RequestedPlacement.of(header.getDeviceTag(), BufferHandle.MIN_ALIGNMENT, List.of());
      context().connection().memory().requireDevice(requireNonNull(placement.device()));
    }
    // In a list, the count is the size of the page.
    long count = kind == Envelope.Kind.LIST ? 0 : header.getCount();
    inputs = new InboundGroup(this, header, count, limits, Expectation.ANY);
    inputs.start();
  }

  /** Returns the envelope that began it. */
  public Envelope header() {
    return header;
  }

  /** Returns how much longer the client will wait, which may be below 0; or null if without end. */
  public @Nullable Duration timeLeft() {
    long micros = header.getTimeoutMicros();
    return micros <= 0 // Past 2^63 is as good as without end.
        ? null
        : Duration.ofNanos(
            TimeUnit.MICROSECONDS.toNanos(micros) - (System.nanoTime() - beganNanos));
  }

  /** Returns the most that the result's envelope may take. */
  public long maxResultBytes() {
    return context().peer().maxMessageBytes();
  }

  /** Answers with no tensor. */
  public void respond(Envelope.Builder result) {
    respond(result, Map.of(), null, () -> {});
  }

  /**
   * Answers with {@code tensors}, taking a hold on their buffers.
   *
   * @param store the allocator of the store that answers, or null
   * @param whenHeld runs between taking that hold and sending. What it releases is free by the time
   *     the peer has the answer
   */
  public void respond(
      Envelope.Builder envelope,
      Map<String, List<Tensor>> tensors,
      @Nullable Allocator store,
      Runnable whenHeld) {
    OutboundGroup group =
        new OutboundGroup(
            envelope.setKind(Envelope.Kind.RESULT),
            tensors,
            new OutboundTransfer.Terms(
                Announcer.DESCRIPTOR, AccessPolicy.ALLOW_COPY, placement, store, ignored -> {}));
    whenHeld.run();
    answer(() -> send(group), group::release);
  }

  private void send(OutboundGroup group) {
    result = group;
    cancelDeadline();
    try {
      if (!isBareResult(group.header())) {
        // A tensor that waits to be sent takes about as much heap as a header of 64 bytes.
        chargeHeap(group.header().getSerializedSize() + 64L * group.size());
      }
      Limits limits = context().connection().limits();
      group.check(GroupLimits.ofResult(header.getKind(), limits), context().peer());
      context().sender().enqueue(this);
    } catch (Refusal refusal) {
      giveUp(refusal);
    }
  }

  @Override
  protected Turn takeTurn() throws Refusal, IOException {
    OutboundGroup group = requireNonNull(result);
    Turn turn = group.advance(this, header.getKind());
    if (turn == Turn.DONE) {
      group.countSent(context().connection().metrics());
      finishSent();
    }
    return turn;
  }

  @Override
  public void onEnvelope(Envelope envelope) throws Refusal {
    if (envelope.getKind() == Envelope.Kind.NAME) {
      requireNonNull(inputs).onName(envelope.getName());
    } else {
      super.onEnvelope(envelope);
    }
  }

  @Override
  public void onDescriptor(Message.Descriptor message) throws Refusal {
    requireNonNull(inputs).onDescriptor(message);
  }

  @Override
  @Nullable InboundTransfer inbound() {
    return requireNonNull(inputs).current();
  }

  @Override
  void onPartEnd(InboundTransfer ended) throws Refusal {
    requireNonNull(inputs).onPartEnd(ended);
  }

  @Override
  void onWhole(List<DefaultReceivedTensor> tensors) {
    application.onOperation(this, tensors, context().connection().link());
    Duration left = timeLeft();
    if (left != null && !isAnswered()) {
      Refusal late = new Refusal(Rule.DEADLINE_EXCEEDED, "the client's timeout has passed");
      deadline = Workers.schedule(() -> decline(late), left.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  @Override
  Streams.InFlight inFlight() {
    return Streams.InFlight.NAMED_TENSORS;
  }

  @Override
  void onClosing() {
    if (OperationKinds.waits(header.getKind()) && !isAnswered()) {
      giveUp(new Refusal(Rule.CONNECTION_CLOSING, "the server is closing"));
    }
  }

  @Override
  void releaseInbound() {
    if (inputs != null) {
      inputs.discard();
    }
  }

  @Override
  void releaseOutbound() {
    cancelDeadline();
    if (result != null) {
      result.release();
    }
  }

  private void cancelDeadline() {
    if (deadline != null) {
      deadline.cancel(false);
    }
  }
}
