package io.hurray4j.transport.internal.service;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.Call;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.CallTiming;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.internal.connection.Unanswered;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.verb.InboundOperation;
import io.hurray4j.transport.internal.verb.OperationVerb;
import io.hurray4j.transport.internal.wire.Refusal;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Call}. Its stream does not refer to it, so the collector can tell when the
 * application has dropped it unanswered.
 */
public final class DefaultCall implements Call {
  private final InboundOperation operation;
  private final NamedTensors inputs;
  private final @Nullable CallMeter meter;
  private final AtomicBoolean answered = new AtomicBoolean();

  /** Takes over {@code tensors}. */
  DefaultCall(
      InboundOperation operation,
      List<DefaultReceivedTensor> tensors,
      @Nullable CallObserver observer) {
    this.operation = operation;
    this.inputs = OperationVerb.toNamedTensors(operation.header(), tensors);
    this.meter = CallMeter.start(operation, inputs.metadata(), observer);
  }

  /** Notes that the method starts on this thread, which closes the scope after it. */
  CallObserver.@Nullable Scope enterMethod() {
    return meter == null ? null : meter.enterMethod();
  }

  @Override
  public void reportTiming(CallTiming timing) {
    requireNonNull(timing);
    if (meter != null) {
      meter.report(timing);
    }
  }

  @Override
  public String method() {
    return operation.header().getName();
  }

  @Override
  public NamedTensors inputs() {
    return inputs;
  }

  @Override
  public Peer peer() {
    return operation.origin().peer();
  }

  @Override
  public Allocator allocator() {
    return operation.planes().answerAllocator();
  }

  @Override
  public DeviceContext deviceContext(DeviceTag device) {
    return operation.planes().deviceContext(device);
  }

  @Override
  public Optional<Duration> timeLeft() {
    return Optional.ofNullable(operation.timeLeft());
  }

  @Override
  public boolean isCancelled() {
    return operation.isCancelled();
  }

  @Override
  public CompletableFuture<Void> whenCancelled() {
    return operation.whenCancelled();
  }

  @Override
  public CompletableFuture<Boolean> whenDelivered() {
    return operation.whenDelivered();
  }

  @Override
  public void respond(NamedTensors outputs) {
    if (answered.getAndSet(true)) {
      outputs.close();
      return;
    }
    try (outputs) {
      Envelope.Builder result =
          OperationVerb.withMetadata(Envelope.newBuilder(), outputs.metadata());
      if (meter != null) {
        meter.addTo(result);
      }
      operation.respond(
          result,
          OperationVerb.partsOf(outputs),
          null,
          () -> {
            outputs.close();
            inputs.close();
            if (meter != null) {
              meter.end(null, null);
            }
          });
    } catch (RuntimeException | Error unusable) {
      send(
          new Refusal(
              Rule.METHOD_FAILED, "its outputs could not be sent: " + unusable.getMessage()),
          unusable);
      throw unusable;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void fail(String message) {
    decline(new Refusal(Rule.METHOD_FAILED, requireNonNull(message)), null);
  }

  @Override
  public void fail(Throwable thrown) {
    Throwable cause = unwrap(thrown);
    decline(Refusal.ofMethod(cause), cause);
  }

  @Override
  public void relayFailure(Throwable failure) {
    Throwable cause = unwrap(failure);
    decline(Refusal.relaying(cause), cause);
  }

  /** Returns the failure of a future that {@code thrown} wraps, or else {@code thrown}. */
  static Throwable unwrap(Throwable thrown) {
    return thrown instanceof CompletionException || thrown instanceof ExecutionException
        ? requireNonNullElse(thrown.getCause(), thrown)
        : thrown;
  }

  void decline(Refusal refusal, @Nullable Throwable thrown) {
    if (!answered.getAndSet(true)) {
      send(refusal, thrown);
    }
  }

  private void send(Refusal refusal, @Nullable Throwable thrown) {
    try {
      inputs.close();
      if (meter != null) {
        meter.end(refusal, thrown);
      }
      operation.decline(refusal);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Has it answered with an error if the application comes to drop it. */
  void failIfDropped() {
    if (!answered.get()) {
      Unanswered.watch(this, "the call of " + Text.quote(method()), ifDropped(operation, meter));
    }
  }

  private static Predicate<Refusal> ifDropped(
      InboundOperation operation, @Nullable CallMeter meter) {
    return refusal -> {
      if (meter != null) {
        meter.end(refusal, null);
      }
      return operation.decline(refusal);
    };
  }

  @Override
  public String toString() {
    return "Call[" + Text.quote(method()) + ", " + inputs + "]";
  }
}
