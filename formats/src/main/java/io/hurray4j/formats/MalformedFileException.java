package io.hurray4j.formats;

import java.io.IOException;

/** Thrown when a {@code .npy} or {@code .safetensors} file is damaged or exceeds a limit. */
public final class MalformedFileException extends IOException {
  private static final long serialVersionUID = 1;

  private final long offset;

  MalformedFileException(String format, long offset, String why) {
    super("bad " + format + " file at byte " + offset + ": " + why);
    this.offset = offset;
  }

  /** The fault of one file of a checkpoint, with that file's name. */
  MalformedFileException(String file, MalformedFileException cause) {
    super(file + ": " + cause.getMessage(), cause);
    this.offset = cause.offset;
  }

  private MalformedFileException(String message, long offset) {
    super(message);
    this.offset = offset;
  }

  /** Returns this fault with more said about it. */
  MalformedFileException with(String remark) {
    return new MalformedFileException(getMessage() + remark, offset);
  }

  /** Returns where the fault is, in bytes from the start of the file. */
  public long offset() {
    return offset;
  }
}
