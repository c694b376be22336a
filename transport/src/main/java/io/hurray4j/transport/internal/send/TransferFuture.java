package io.hurray4j.transport.internal.send;

import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.internal.connection.LoopFuture;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A transfer's future. Completing it from outside cancels the transfer. */
public final class TransferFuture<T> extends Transfer<T> {
  /** The transfer that a future stands for. Any thread may call it. */
  public interface Owner {
    /** Ends the transfer, which the application has given up. */
    void abandon();

    /** Returns whether the caller is the event loop that completes the future. */
    boolean inEventLoop();
  }

  private final Owner owner;
  private volatile long transferredBytes;
  private volatile long totalBytes;
  private volatile boolean neverSent;
  private Map<String, Receipt> receipts = Map.of(); // Published by completing.

  public TransferFuture(Owner owner) {
    this.owner = owner;
  }

  public void addTransferred(long bytes) {
    transferredBytes = transferredBytes() + bytes; // Only the session writes.
  }

  public void addTotal(long bytes) {
    totalBytes = totalBytes() + bytes;
  }

  public void setReceipts(Map<String, Receipt> sent) {
    receipts = sent;
  }

  public void setNeverSent() {
    neverSent = true;
  }

  @Override
  public boolean neverSent() {
    return neverSent && isDone();
  }

  /** Returns false if the application gave up first, and so will never see {@code result}. */
  public boolean succeed(@Nullable T result) {
    return super.complete(result);
  }

  public void fail(Throwable cause) {
    super.completeExceptionally(cause);
  }

  @Override
  public long transferredBytes() {
    return transferredBytes;
  }

  @Override
  public long totalBytes() {
    return totalBytes;
  }

  @Override
  public Map<String, Receipt> receipts() {
    return isDone() ? receipts : Map.of();
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return abandonIf(super.cancel(mayInterruptIfRunning));
  }

  @Override
  public boolean complete(@Nullable T value) {
    return abandonIf(super.complete(value));
  }

  @Override
  public boolean completeExceptionally(Throwable cause) {
    return abandonIf(super.completeExceptionally(cause));
  }

  private boolean abandonIf(boolean completed) {
    if (completed) {
      owner.abandon();
    }
    return completed;
  }

  @Override
  protected void beforeWaiting() {
    if (owner.inEventLoop()) {
      throw LoopFuture.wouldBlock();
    }
  }
}
