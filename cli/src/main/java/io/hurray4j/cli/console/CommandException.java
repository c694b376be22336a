package io.hurray4j.cli.console;

import io.hurray4j.codec.FormatException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** Ends a command with one line and an exit code. */
public final class CommandException extends IOException {
  private static final long serialVersionUID = 1;

  public static final int INVALID = 1;
  public static final int USAGE = 2;

  private final int exitCode;

  private CommandException(int exitCode, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.exitCode = exitCode;
  }

  public static CommandException invalid(String message) {
    return new CommandException(INVALID, message, null);
  }

  public static CommandException invalid(String message, Throwable cause) {
    return new CommandException(INVALID, message, cause);
  }

  /** A value that is not from a file breaks a rule, so there is no offset to name. */
  public static CommandException brokenRule(String prefix, FormatException cause) {
    return invalid(prefix + cause.rule() + ": " + cause.finding().message(), cause);
  }

  public static CommandException usage(String message, IOException cause) {
    return new CommandException(USAGE, message + ": " + reason(cause), cause);
  }

  public static CommandException usage(String message) {
    return new CommandException(USAGE, message, null);
  }

  public static CommandException unreadable(String name, IOException cause) {
    return usage("cannot read " + name, cause);
  }

  /** Returns why a file operation failed, without the file's name. */
  public static String reason(IOException cause) {
    return switch (cause) {
      case NoSuchFileException ignored -> "no such file";
      case AccessDeniedException ignored -> "permission denied";
      case FileSystemException e when e.getReason() != null -> e.getReason();
      default -> String.valueOf(cause.getMessage());
    };
  }

  public int exitCode() {
    return exitCode;
  }
}
