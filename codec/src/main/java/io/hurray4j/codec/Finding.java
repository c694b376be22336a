package io.hurray4j.codec;

import java.util.OptionalInt;

/**
 * One violation of a rule, with its offset in the input.
 *
 * @param rule the stable code
 * @param offset where the field at fault starts, in bytes from the start of the input; for a
 *     truncated input, where it ends
 * @param message what was found and what is allowed
 * @param tagByte the byte found, from 0 to 255, when the fault is an unassigned tag
 */
public record Finding(Rule rule, long offset, String message, OptionalInt tagByte) {
  /** A finding that is not about an unassigned tag. */
  public Finding(Rule rule, long offset, String message) {
    this(rule, offset, message, OptionalInt.empty());
  }

  /** Returns the rule's severity. */
  public Severity severity() {
    return rule.severity();
  }

  /** Returns whether this finding makes the input invalid. */
  public boolean isError() {
    return rule.severity() == Severity.ERROR;
  }

  /** Returns this finding as seen in an input that has {@code bytes} more in front. */
  public Finding shiftedBy(long bytes) {
    return new Finding(rule, offset + bytes, message, tagByte);
  }

  @Override
  public String toString() {
    return rule + " at byte " + offset + ": " + message;
  }
}
