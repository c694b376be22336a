package io.hurray4j.codec;

import java.util.Locale;

/** The role of a member of an overlay: its base, or a correction to it. */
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
