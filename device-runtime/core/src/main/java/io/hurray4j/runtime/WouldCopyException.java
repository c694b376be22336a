package io.hurray4j.runtime;

/** An operation under {@link AccessPolicy#ZERO_COPY} needed a copy. Nothing was changed. */
public final class WouldCopyException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** An exception that gives {@code reason} for the copy. */
  public WouldCopyException(String reason) {
    super("would copy, which the zero-copy policy forbids: " + reason);
  }
}
