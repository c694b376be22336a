package io.hurray4j.conformance;

import io.hurray4j.codec.Rule;
import org.jspecify.annotations.Nullable;

/**
 * An outcome and its reason.
 *
 * @param detail may quote the implementation, control characters included; at most 400 characters
 * @param givenRule the rule that a wrong refusal named; null if there was none, or not one of ours
 */
public record Verdict(Outcome outcome, String detail, @Nullable Rule givenRule) {
  static final Verdict PASS = new Verdict(Outcome.PASS, "");
  private static final int MAX_DETAIL = 400;

  /** A verdict that names no rule. */
  public Verdict(Outcome outcome, String detail) {
    this(outcome, detail, null);
  }

  public Verdict {
    if (detail.length() > MAX_DETAIL) {
      detail = detail.substring(0, MAX_DETAIL - 3) + "...";
    }
  }
}
