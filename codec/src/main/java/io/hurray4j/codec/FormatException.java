package io.hurray4j.codec;

import java.util.OptionalInt;

/** Thrown when bytes being decoded, or the arguments for a value, break a rule of the format. */
public final class FormatException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  private final Rule rule;
  private final long offset;
  private final String detail;
  private final int tagByte;

  /** An exception that carries {@code finding}. */
  public FormatException(Finding finding) {
    super(finding.toString());
    this.rule = finding.rule();
    this.offset = finding.offset();
    this.detail = finding.message();
    this.tagByte = finding.tagByte().orElse(-1);
  }

  /** Returns the rule that was broken. */
  public Rule rule() {
    return rule;
  }

  /** Returns the fault, with its offset from the start of the value being decoded or built. */
  public Finding finding() {
    return new Finding(
        rule, offset, detail, tagByte < 0 ? OptionalInt.empty() : OptionalInt.of(tagByte));
  }
}
