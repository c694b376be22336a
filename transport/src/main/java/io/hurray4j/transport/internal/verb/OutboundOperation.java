package io.hurray4j.transport.internal.verb;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.CallObservation;
import io.hurray4j.transport.CallTiming;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.proto.Timing;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.receive.Expectation;
import io.hurray4j.transport.internal.receive.InboundTransfer;
import io.hurray4j.transport.internal.send.Announcer;
import io.hurray4j.transport.internal.send.OutboundTransfer;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** An operation at the client, from when it is made until its whole result has come. */
class OutboundOperation<T> extends ClientStream<T> implements Expectation {
  /** Makes what the application gets of a result, and takes over its tensors. */
  interface ResultReader<T> {
    @Nullable T read(Envelope result, List<DefaultReceivedTensor> tensors) throws Refusal;
  }

  // The server times a wait, so that a key that is there is found however short the timeout is.
  // This end gives up only some time later.
  private static final long WAIT_GRACE_MICROS = 5_000_000;

  private final OutboundGroup request;
  private final Envelope.Kind kind;
  private final ResultReader<T> reader;
  private @Nullable Envelope result;
  private @Nullable InboundGroup outputs;
  private @Nullable Future<?> deadline;
  private volatile @Nullable CallObservation observation;
  private volatile boolean isLate;

  OutboundOperation(
      Envelope.Builder header, Map<String, List<Tensor>> tensors, ResultReader<T> reader) {
    this.kind = header.getKind();
    this.reader = reader;
    this.request =
        new OutboundGroup(
            header,
            tensors,
            new OutboundTransfer.Terms(
                Announcer.DESCRIPTOR,
                AccessPolicy.ALLOW_COPY,
                RequestedPlacement.AS_IT_IS,
                null,
                future::addTransferred));
    future.addTotal(request.totalBytes());
    long micros = header.getTimeoutMicros();
    if (micros != 0) {
      long grace = OperationKinds.waits(kind) ? WAIT_GRACE_MICROS : 0;
      deadline =
          Workers.schedule(
              this::onDeadline,
              Math.min(micros, Long.MAX_VALUE - grace) + grace,
              TimeUnit.MICROSECONDS);
    }
  }

  /** Has {@code observed} told how this ends. Call it before this is submitted. */
  OutboundOperation<T> observedBy(CallObservation observed) {
    observation = observed;
    future.addListener((value, failure) -> observed.end(failure, null));
    return this;
  }

  // Where we end it ourselves, the observer knows before the caller does.
  private void report(@Nullable Throwable failure) {
    CallObservation observed = observation;
    if (observed != null && !future.isDone()) {
      observed.end(failure, failure == null ? timingOf(requireNonNull(result)) : null);
    }
  }

  private static @Nullable CallTiming timingOf(Envelope result) {
    Timing timing = result.getTiming();
    return result.hasTiming()
        ? new CallTiming(
            Duration.ofNanos(Math.max(0, timing.getQueueNanos())),
            Duration.ofNanos(Math.max(0, timing.getMethodNanos())),
            Math.max(1, timing.getBatchSize()))
        : null;
  }

  private void onDeadline() {
    TimeoutException late = timedOut();
    isLate = true;
    report(late);
    future.completeExceptionally(late);
  }

  @Override
  Refusal cancellation() {
    return isLate
        ? new Refusal(Rule.DEADLINE_EXCEEDED, "the client's timeout has passed")
        : super.cancellation();
  }

  @Override
  boolean hasOwnTimeout() {
    return kind == Envelope.Kind.CALL && deadline != null;
  }

  private TimeoutException timedOut() {
    Envelope header = request.header();
    String lacking =
        switch (kind) {
          case WAIT -> "no tensor was named ";
          case FETCH_NEWER -> "there was no newer version of ";
          default -> "there was no answer from ";
        };
    return new TimeoutException(
        lacking
            + Text.quote(header.getName())
            + " within "
            + TimeUnit.MICROSECONDS.toMillis(header.getTimeoutMicros())
            + " ms");
  }

  @Override
  protected @Nullable String key() {
    return kind == Envelope.Kind.CALL ? null : request.header().getName();
  }

  @Override
  protected boolean spansKeys() {
    return OperationKinds.stores(kind)
        || OperationKinds.fetches(kind)
        || kind == Envelope.Kind.LIST_HOLDERS
        || kind == Envelope.Kind.LIST;
  }

  @Override
  protected Turn takeTurn() throws Refusal, IOException {
    Context context = context();
    request.check(GroupLimits.ofRequest(kind, context.connection().limits()), context.peer());
    if (OperationKinds.fetches(kind)) {
      context.connection().memory().requireDevice(wantedDevice());
    }
    return context.streams().tryOpen(this) ? request.advance(this, kind) : Turn.PARKED;
  }

  private DeviceTag wantedDevice() {
    return DeviceTag.fromByte(request.header().getDeviceTag());
  }

  @Override
  public void onEnvelope(Envelope envelope) throws Refusal {
    if (envelope.getKind() == Envelope.Kind.RESULT && result == null && request.isSent()) {
      GroupLimits limits = GroupLimits.ofResult(kind, context().connection().limits());
      result = envelope;
      if (OperationKinds.waits(kind)) {
        cancelDeadline(); // The timeout is for the wait, and not for the tensors.
      }
      outputs = new InboundGroup(this, envelope, envelope.getCount(), limits, this);
      outputs.start();
    } else if (envelope.getKind() == Envelope.Kind.NAME && outputs != null) {
      outputs.onName(envelope.getName());
    } else {
      super.onEnvelope(envelope);
    }
  }

  @Override
  public void onDescriptor(Message.Descriptor message) throws Refusal {
    if (outputs == null) {
      throw noTensorDue(id);
    }
    outputs.onDescriptor(message);
  }

  @Override
  public void onPart(TensorDescriptor descriptor, long totalBytes, boolean isFirst) throws Refusal {
    if (OperationKinds.fetches(kind)) {
      FetchVerb.requirePlaced(descriptor, wantedDevice(), BufferHandle.MIN_ALIGNMENT);
    }
    future.addTotal(totalBytes);
  }

  @Override
  public void onProgress(long bytes) {
    future.addTransferred(bytes);
  }

  @Override
  @Nullable InboundTransfer inbound() {
    return outputs == null ? null : outputs.current();
  }

  @Override
  void onPartEnd(InboundTransfer ended) throws Refusal {
    requireNonNull(outputs).onPartEnd(ended);
  }

  @Override
  void onWhole(List<DefaultReceivedTensor> tensors) {
    try {
      T value = reader.read(requireNonNull(result), tensors);
      future.setReceipts(request.countSent(context().connection().metrics()));
      cancelDeadline();
      report(null);
      if (!succeed(value)) {
        tensors.forEach(DefaultReceivedTensor::close);
      }
    } catch (Refusal refusal) {
      giveUp(refusal);
    }
  }

  @Override
  void onClosing() {
    if (OperationKinds.waits(kind) && result == null) {
      giveUp(new Refusal(Rule.TRANSFER_CANCELLED, "the client is closing"));
    }
  }

  @Override
  void releaseInbound() {
    if (outputs != null) {
      outputs.discard();
    }
  }

  @Override
  void releaseOutbound() {
    cancelDeadline();
    request.release();
  }

  private void cancelDeadline() {
    if (deadline != null) {
      deadline.cancel(false);
    }
  }

  @Override
  void complete(Throwable cause) {
    Throwable failure = explain(cause);
    report(failure);
    future.fail(failure);
  }

  private Throwable explain(Throwable cause) {
    if (isError(cause, Rule.DEADLINE_EXCEEDED)) {
      return deadline != null ? timedOut() : new TimeoutException(cause.getMessage());
    } else if (result == null
        && cause instanceof TransferException error
        && meansUnknownOperation(error)) {
      String why = "the server does not know " + kind + "; it said " + error.getMessage();
      return TransferException.of(Rule.OPERATION_UNSUPPORTED, why);
    }
    return cause;
  }

  /** Returns whether this is how a server that does not know our operations answers one. */
  private boolean meansUnknownOperation(TransferException error) {
    Rule rule = error.rule().orElse(Rule.UNKNOWN_MESSAGE_TYPE);
    return error.errorCode() == Refusal.INVALID_MESSAGE
        && (rule == Rule.UNKNOWN_MESSAGE_TYPE
            || String.valueOf(error.getMessage()).contains(MessageCodec.UNKNOWN_KIND)
            || String.valueOf(error.getMessage())
                .contains("an envelope of kind " + kind.getNumber() + " "));
  }

  static boolean isError(Throwable cause, Rule rule) {
    return cause instanceof TransferException error && error.rule().equals(Optional.of(rule));
  }
}
