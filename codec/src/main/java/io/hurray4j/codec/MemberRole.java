package io.hurray4j.codec;

import java.util.Locale;

/** What a member of an overlay is. */
public enum MemberRole {
  /** Changes the values within its box. */
  CORRECTION,
  /** Comes first and spans the head. */
  BASE;

  /** Returns the wire byte. */
  public int toByte() {
    return this == BASE ? 1 : 0;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
