package io.hurray4j.transport.internal.verb;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.internal.connection.Delivery;
import io.hurray4j.transport.internal.connection.Unanswered;
import io.hurray4j.transport.internal.receive.Origin;
import io.hurray4j.transport.internal.wire.Refusal;
import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link TensorRequest}. Its stream does not refer to it, so the collector can tell when
 * the application has dropped it unanswered.
 */
public final class DefaultTensorRequest extends Delivery implements TensorRequest {
  private final FetchVerb.Inbound stream;

  DefaultTensorRequest(FetchVerb.Inbound stream) {
    this.stream = stream;
  }

  @Override
  public String key() {
    note(Use.READ);
    return stream.key();
  }

  @Override
  public DeviceTag deviceTag() {
    return stream.device();
  }

  public Origin origin() {
    return stream.origin();
  }

  @Override
  public Peer peer() {
    return stream.origin().peer();
  }

  @Override
  public Allocator allocator() {
    return stream.planes().answerAllocator();
  }

  @Override
  public DeviceContext deviceContext() {
    return stream.planes().deviceContext(deviceTag());
  }

  @Override
  public CompletableFuture<Void> whenCancelled() {
    return stream.whenCancelled();
  }

  @Override
  public CompletableFuture<Boolean> whenDelivered() {
    return stream.whenDelivered();
  }

  @Override
  public void respond(List<Tensor> parts) {
    respond(parts, null);
  }

  /** Answers for the store that has this allocator, all of whose tensors the peer may read. */
  public void respond(List<Tensor> parts, @Nullable Allocator store) {
    try {
      stream.respond(parts, store);
      note(Use.FINISHED);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void refuse(String reason) {
    decline(new Refusal(Rule.TENSOR_REFUSED, requireNonNull(reason)));
  }

  private void decline(Refusal refusal) {
    try {
      stream.decline(refusal);
      note(Use.FINISHED);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void failed(String reason) {
    refuse(reason);
  }

  @Override
  public void untaken() {
    close();
  }

  @Override
  public void delivered() {
    refuseIfDropped();
  }

  @Override
  public void refuseIfDropped() {
    if (!stream.isAnswered()) {
      Unanswered.watch(this, "the request for " + Text.quote(stream.key()), stream::decline);
    }
  }

  @Override
  public void close() {
    if (!stream.isAnswered()) {
      decline(unknown(stream.key()));
    } else {
      note(Use.FINISHED);
    }
  }

  /** Returns the error for a key that is not there. */
  public static Refusal unknown(String key) {
    return new Refusal(Rule.UNKNOWN_TENSOR, "no tensor is named " + Text.quote(key));
  }

  @Override
  protected void deallocate() {
    close();
  }

  @Override
  public String toString() {
    return "TensorRequest[" + Text.quote(stream.key()) + ", " + deviceTag() + "]";
  }
}
