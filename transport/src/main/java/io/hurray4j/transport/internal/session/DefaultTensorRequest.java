package io.hurray4j.transport.internal.session;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.internal.send.OutboundTransfer;
import io.hurray4j.transport.internal.send.SendTask;
import io.hurray4j.transport.internal.send.TransferFuture;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import io.netty.util.AbstractReferenceCounted;
import io.netty.util.ReferenceCounted;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A client's request on its way to the application, which may answer on any thread. */
public final class DefaultTensorRequest extends AbstractReferenceCounted implements TensorRequest {
  /** Holds the request's stream until there is an answer. */
  public static final class Placeholder extends SendTask {
    final RequestedPlacement wish;

    Placeholder(String key, RequestedPlacement wish) {
      super(key);
      this.wish = wish;
    }

    @Override
    public @Nullable TransferFuture<?> future() {
      return null;
    }
  }

  private final Session session;
  private final Placeholder stream;
  private final DeviceTag device;
  private final AtomicBoolean answered = new AtomicBoolean();

  DefaultTensorRequest(Session session, Placeholder stream) {
    this.session = session;
    this.stream = stream;
    this.device = requireNonNull(stream.wish.device());
  }

  @Override
  public String key() {
    return stream.key;
  }

  @Override
  public DeviceTag deviceTag() {
    return device;
  }

  @Override
  public Allocator allocator() {
    return session.allocator();
  }

  @Override
  public DeviceContext deviceContext() {
    return session.deviceContext(device);
  }

  @Override
  public void respond(List<Tensor> parts) {
    OutboundTransfer reply =
        new OutboundTransfer(key(), parts, AccessPolicy.ALLOW_COPY, stream.wish);
    if (answered.getAndSet(true)) {
      reply.releaseBuffers();
    } else {
      session.respond(stream, reply);
    }
  }

  @Override
  public void refuse(String reason) {
    decline(Rule.TENSOR_REFUSED, requireNonNull(reason));
  }

  @Override
  public void close() {
    if (!answered.get()) {
      decline(Rule.UNKNOWN_TENSOR, "no tensor is named " + Text.quote(key()));
    }
  }

  private void decline(Rule rule, String why) {
    if (!answered.getAndSet(true)) {
      session.decline(stream, new Refusal(rule, why));
    }
  }

  @Override
  protected void deallocate() {
    close();
  }

  @Override
  public ReferenceCounted touch(Object hint) {
    return this;
  }

  @Override
  public String toString() {
    return "TensorRequest[" + Text.quote(key()) + ", " + device + "]";
  }
}
