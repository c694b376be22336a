package io.hurray4j.transport.internal.verb;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.Transfer;
import io.netty.util.AbstractReferenceCounted;
import io.netty.util.ReferenceCounted;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** A put before it is given to a session. Netty releases a message that it cannot write. */
public final class DefaultOutgoingTensor extends AbstractReferenceCounted
    implements OutgoingTensor {
  private final PutVerb.Outbound put;
  private final AtomicBoolean taken = new AtomicBoolean();

  public DefaultOutgoingTensor(String key, List<Tensor> parts, AccessPolicy policy) {
    this.put = new PutVerb.Outbound(key, parts, requireNonNull(policy));
  }

  /** Returns the put, which the caller submits. */
  public ClientStream<Receipt> take() {
    if (taken.getAndSet(true)) {
      throw new IllegalStateException("the tensor was closed, or has been written already");
    }
    return put;
  }

  @Override
  public Transfer<Receipt> transfer() {
    return put.future();
  }

  @Override
  public void close() {
    if (!taken.getAndSet(true)) {
      put.reject(new IOException("the tensor was not sent: it or its connection was closed"));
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
}
