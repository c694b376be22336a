package io.hurray4j.codec;

/** What a member of an overlay is. */
public enum MemberRole {
  /** Changes the values within its box. */
  CORRECTION,
  /** Comes first and spans the head. */
  BASE
}
