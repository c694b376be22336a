package io.hurray4j.transport.internal.service;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.Call;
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
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Implements {@link Call}. Its stream does not refer to it, so the collector can tell when the
 * application has dropped it unanswered.
 */
public final class DefaultCall implements Call {
  private final InboundOperation operation;
  private final NamedTensors inputs;
  private final AtomicBoolean answered = new AtomicBoolean();

  /** Takes over {@code tensors}. */
  DefaultCall(InboundOperation operation, List<DefaultReceivedTensor> tensors) {
    this.operation = operation;
    this.inputs = OperationVerb.toNamedTensors(operation.header(), tensors);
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
      operation.respond(
          OperationVerb.withMetadata(Envelope.newBuilder(), outputs),
          OperationVerb.partsOf(outputs),
          null,
          () -> {
            outputs.close();
            inputs.close();
          });
    } catch (RuntimeException unusable) {
      send(
          new Refusal(
              Rule.METHOD_FAILED, "its outputs could not be sent: " + unusable.getMessage()));
      throw unusable;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void fail(String message) {
    decline(new Refusal(Rule.METHOD_FAILED, requireNonNull(message)));
  }

  void decline(Refusal refusal) {
    if (!answered.getAndSet(true)) {
      send(refusal);
    }
  }

  private void send(Refusal refusal) {
    try {
      inputs.close();
      operation.decline(refusal);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Has it answered with an error if the application comes to drop it. */
  void failIfDropped() {
    if (!operation.isAnswered()) {
      Unanswered.watch(this, "the call of " + Text.quote(method()), operation::decline);
    }
  }

  @Override
  public String toString() {
    return "Call[" + Text.quote(method()) + ", " + inputs + "]";
  }
}
