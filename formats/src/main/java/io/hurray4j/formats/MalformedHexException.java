package io.hurray4j.formats;

import java.io.IOException;

/** Thrown when text is not hex in any form that {@link HexInputStream} reads. */
public final class MalformedHexException extends IOException {
  private static final long serialVersionUID = 1;

  private final long line;
  private final long column;

  MalformedHexException(long line, long column, String why) {
    super("line " + line + ", column " + column + ": " + why);
    this.line = line;
    this.column = column;
  }

  /** Returns the line of the fault, from 1. */
  public long line() {
    return line;
  }

  /** Returns the column of the fault, from 1. */
  public long column() {
    return column;
  }
}
