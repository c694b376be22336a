package io.hurray4j.transport;

import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * How a call ended, for choosing an HTTP status, a retry or a metric's tag. A later release may add
 * constants.
 */
public enum CallOutcome {
  /** The method answered. */
  OK,
  /** The method rejected its inputs, so the same call would fail again. */
  INVALID_INPUT,
  /** The method failed. {@link TransferException#exceptionType()} says what it threw. */
  METHOD_FAILED,
  /** Too many calls were waiting. The method did not run, so the call may be tried later. */
  BUSY,
  /** No worker could take the call. */
  NO_WORKER,
  /** The call's timeout passed. The method may have run. */
  DEADLINE_EXCEEDED,
  /** The caller cancelled. The method may have run. */
  CANCELLED,
  /** One end refused the call for another reason, such as an unknown method or a size limit. */
  REFUSED,
  /** The connection ended or stalled. The method may have run. */
  DISCONNECTED;

  /**
   * Returns the outcome of a call that failed with {@code failure}, or succeeded if that is null.
   * It looks inside the exceptions in which {@code join} and {@code get} wrap a failure.
   */
  public static CallOutcome of(@Nullable Throwable failure) {
    return switch (failure) {
      case null -> OK;
      case CompletionException wrapper when wrapper.getCause() != null -> of(wrapper.getCause());
      case ExecutionException wrapper when wrapper.getCause() != null -> of(wrapper.getCause());
      case TransferException error -> ofError(error);
      case TimeoutException late -> DEADLINE_EXCEEDED;
      case CancellationException cancelled -> CANCELLED;
      case SendQueueFullException full -> BUSY;
      case IOException ended -> DISCONNECTED;
      default -> REFUSED;
    };
  }

  private static CallOutcome ofError(TransferException error) {
    return switch (error.rule().orElse(null)) {
      case INVALID_INPUT -> INVALID_INPUT;
      case METHOD_FAILED -> METHOD_FAILED;
      case NO_WORKER -> NO_WORKER;
      case DEADLINE_EXCEEDED -> DEADLINE_EXCEEDED;
      case TRANSFER_CANCELLED -> CANCELLED;
      case CONNECTION_STALLED -> DISCONNECTED;
      case null, default -> error.isBusy() ? BUSY : REFUSED;
    };
  }
}
