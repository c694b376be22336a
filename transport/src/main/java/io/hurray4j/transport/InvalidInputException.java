package io.hurray4j.transport;

/**
 * Thrown by a method whose inputs are at fault. Its caller gets a {@link TransferException} with
 * the rule {@code INVALID_INPUT} and this message, and the server logs nothing.
 */
public class InvalidInputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** An exception whose message is sent to the caller. */
  public InvalidInputException(String message) {
    super(message);
  }

  /** An exception whose message is sent to the caller, and whose cause is not. */
  public InvalidInputException(String message, Throwable cause) {
    super(message, cause);
  }
}
