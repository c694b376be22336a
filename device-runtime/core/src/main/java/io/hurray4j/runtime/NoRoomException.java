package io.hurray4j.runtime;

/** An allocation would pass its allocator's limit, or the system refused it. */
public final class NoRoomException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** An exception whose message names the bytes wanted and what stands in the way. */
  public NoRoomException(String message) {
    super(message);
  }

  /** The same, for a system call that failed. */
  public NoRoomException(String message, Throwable cause) {
    super(message + ": " + cause.getMessage(), cause);
  }
}
