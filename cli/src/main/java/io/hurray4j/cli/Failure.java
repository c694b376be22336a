package io.hurray4j.cli;

import io.hurray4j.codec.FormatException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** Ends a command with one line and an exit code. */
final class Failure extends IOException {
  private static final long serialVersionUID = 1;

  static final int INVALID = 1;
  static final int USAGE = 2;

  private final int exitCode;

  private Failure(int exitCode, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.exitCode = exitCode;
  }

  static Failure invalid(String message) {
    return new Failure(INVALID, message, null);
  }

  static Failure invalid(String message, Throwable cause) {
    return new Failure(INVALID, message, cause);
  }

  /** A value that is not from a file breaks a rule, so there is no offset to name. */
  static Failure brokenRule(String prefix, FormatException cause) {
    return invalid(prefix + cause.rule() + ": " + cause.finding().message(), cause);
  }

  static Failure usage(String message, IOException cause) {
    return new Failure(USAGE, message + ": " + reason(cause), cause);
  }

  static Failure usage(String message) {
    return new Failure(USAGE, message, null);
  }

  static Failure unreadable(String name, IOException cause) {
    return usage("cannot read " + name, cause);
  }

  /** Returns why a file operation failed, without the file's name. */
  static String reason(IOException cause) {
    return switch (cause) {
      case NoSuchFileException _ -> "no such file";
      case AccessDeniedException _ -> "permission denied";
      case FileSystemException e when e.getReason() != null -> e.getReason();
      default -> String.valueOf(cause.getMessage());
    };
  }

  int exitCode() {
    return exitCode;
  }
}
