package io.hurray4j.codec;

import java.util.Locale;

/** Says whether a {@link Finding} makes its input invalid. */
public enum Severity {
  /** The input must be refused. */
  ERROR,
  /** The input is accepted, although a writer should not have produced it. */
  WARNING;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
