package io.hurray4j.transport.internal.receive;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.util.AbstractReferenceCounted;
import io.netty.util.ReferenceCounted;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A tensor on its way to the application. */
public final class DefaultReceivedTensor extends AbstractReferenceCounted
    implements ReceivedTensor {
  private final String key;
  private final List<Tensor> parts;
  private final TransferPath path;
  private final @Nullable String copyReason;
  private final boolean diesWithSender;
  private @Nullable Thread delivering;
  private @Nullable Refusal refusal;

  public DefaultReceivedTensor(
      String key,
      List<Tensor> parts,
      TransferPath path,
      @Nullable String copyReason,
      boolean diesWithSender) {
    this.diesWithSender = diesWithSender;
    this.key = key;
    this.parts = Collections.unmodifiableList(parts);
    this.path = path;
    this.copyReason = copyReason;
  }

  /** Gives a put to the application, and returns its refusal if it makes one. */
  public @Nullable Refusal offer(Link link) {
    delivering = Thread.currentThread();
    link.deliver(this);
    delivering = null;
    return refusal;
  }

  /** Returns whether a part is still in the sender's GPU memory. */
  public boolean diesWithSender() {
    return diesWithSender;
  }

  @Override
  public String key() {
    return key;
  }

  @Override
  public List<Tensor> parts() {
    return parts;
  }

  @Override
  public TransferPath path() {
    return path;
  }

  @Override
  public Optional<String> copyReason() {
    return Optional.ofNullable(copyReason);
  }

  @Override
  public void refuse(String reason) {
    refuseWith(new Refusal(Rule.TENSOR_REFUSED, requireNonNull(reason)));
  }

  /** Refuses it with the error for a receiver that is full. */
  public void refuse(NoRoomException full) {
    refuseWith(Refusal.of(full));
  }

  private void refuseWith(Refusal why) {
    if (!Thread.currentThread().equals(delivering)) {
      throw new IllegalStateException("a put can be refused only while it is being delivered");
    }
    refusal = why;
    close();
  }

  @Override
  public void close() {
    Workers.close(parts);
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
    return "ReceivedTensor[" + Text.quote(key) + ", " + tensor().descriptor() + ", " + path + "]";
  }
}
