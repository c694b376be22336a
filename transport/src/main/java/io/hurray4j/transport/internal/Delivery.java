package io.hurray4j.transport.internal;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.Text;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TransferPath;
import io.netty.util.AbstractReferenceCounted;
import io.netty.util.ReferenceCounted;
import org.jspecify.annotations.Nullable;

/** A tensor on its way to the application. */
public final class Delivery extends AbstractReferenceCounted implements ReceivedTensor {
  private final String key;
  private final Tensor tensor;
  private final TransferPath path;
  private @Nullable Thread delivering = Thread.currentThread();
  private @Nullable String refusal;

  Delivery(String key, Tensor tensor, TransferPath path) {
    this.key = key;
    this.tensor = tensor;
    this.path = path;
  }

  /** Ends the time in which the tensor can be refused, and returns the reason if it was. */
  @Nullable String settle() {
    delivering = null;
    return refusal;
  }

  @Override
  public String key() {
    return key;
  }

  @Override
  public Tensor tensor() {
    return tensor;
  }

  @Override
  public TransferPath path() {
    return path;
  }

  @Override
  public void refuse(String reason) {
    if (!Thread.currentThread().equals(delivering)) {
      throw new IllegalStateException("a tensor can be refused only while it is being delivered");
    }
    refusal = requireNonNull(reason);
    close();
  }

  @Override
  public void close() {
    tensor.close();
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
    return "ReceivedTensor[" + Text.quote(key) + ", " + tensor.descriptor() + ", " + path + "]";
  }
}
