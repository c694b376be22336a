package io.hurray4j.transport.internal.send;

import io.hurray4j.transport.Transfer;

/** A transfer's future. Whoever completes it before the session does has given the transfer up. */
public final class TransferFuture<T> extends Transfer<T> {
  private final Runnable onAbort;
  private volatile long transferredBytes;
  private volatile long totalBytes;

  TransferFuture(Runnable onAbort) {
    this.onAbort = onAbort;
  }

  public void addTransferred(long bytes) {
    transferredBytes = transferredBytes() + bytes; // Only the session writes.
  }

  public void addTotal(long bytes) {
    totalBytes = totalBytes() + bytes;
  }

  /** Returns false if the application gave up first, and so will never see {@code result}. */
  public boolean succeed(T result) {
    return super.complete(result);
  }

  void fail(Throwable cause) {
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
  public boolean cancel(boolean mayInterruptIfRunning) {
    return abortIf(super.cancel(mayInterruptIfRunning));
  }

  @Override
  public boolean complete(T value) {
    return abortIf(super.complete(value));
  }

  @Override
  public boolean completeExceptionally(Throwable cause) {
    return abortIf(super.completeExceptionally(cause));
  }

  private boolean abortIf(boolean completed) {
    if (completed) {
      onAbort.run();
    }
    return completed;
  }
}
