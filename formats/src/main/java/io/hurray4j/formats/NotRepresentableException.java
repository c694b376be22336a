package io.hurray4j.formats;

import java.io.IOException;

/** Thrown when a valid tensor has a type, shape or layout that the target format lacks. */
public final class NotRepresentableException extends IOException {
  private static final long serialVersionUID = 1;

  NotRepresentableException(String message) {
    super(message);
  }
}
