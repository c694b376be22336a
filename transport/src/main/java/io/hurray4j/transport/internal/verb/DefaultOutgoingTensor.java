package io.hurray4j.transport.internal.verb;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import io.netty.util.AbstractReferenceCounted;
import io.netty.util.ReferenceCounted;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tensor before it is given to a session. As with a {@code ByteBuf}, each write uses up one
 * reference, and Netty releases a message that it cannot write.
 */
public final class DefaultOutgoingTensor extends AbstractReferenceCounted
    implements OutgoingTensor {
  private final String key;
  private final AccessPolicy policy;
  private final PutVerb.Outbound first;

  // Guarded by this. The shares are for the writes after the first, and null once closed.
  private @Nullable List<Tensor> shares;
  private boolean firstTaken;

  public DefaultOutgoingTensor(String key, List<Tensor> parts, AccessPolicy policy) {
    this.key = key;
    this.policy = requireNonNull(policy);
    this.first = new PutVerb.Outbound(key, parts, policy);
    try {
      this.shares = Composites.share(parts);
    } catch (RuntimeException | Error failure) {
      first.reject(failure);
      throw failure;
    }
  }

  /** Releases one reference, and returns a put, which the caller submits. */
  public ClientStream<Receipt> take() {
    ClientStream<Receipt> put;
    synchronized (this) {
      if (shares == null) {
        throw new IllegalStateException("the tensor was closed, or has been written already");
      }
      put = firstTaken ? new PutVerb.Outbound(key, shares, policy) : first;
      firstTaken = true;
    }
    release();
    return put;
  }

  @Override
  public Transfer<Receipt> transfer() {
    return first.future();
  }

  @Override
  public void close() {
    List<Tensor> held;
    boolean unsent;
    synchronized (this) {
      held = shares;
      unsent = !firstTaken;
      shares = null;
    }
    if (held != null) {
      Workers.close(held);
      if (unsent) {
        first.reject(new IOException("the tensor was not sent: it or its connection was closed"));
      }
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
