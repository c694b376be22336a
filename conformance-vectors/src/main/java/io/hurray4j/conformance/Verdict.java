package io.hurray4j.conformance;

import org.jspecify.annotations.Nullable;

/**
 * An outcome and its reason.
 *
 * @param detail may quote the implementation, control characters included; at most 400 characters
 * @param cause what failures with the same fix have in common: the rule that a wrong refusal named,
 *     or the fields that differ; null if the answer does not tell
 */
public record Verdict(Outcome outcome, String detail, @Nullable String cause) {
  static final Verdict PASS = new Verdict(Outcome.PASS, "");
  private static final int MAX_DETAIL = 400;

  /** A verdict that names no cause. */
  public Verdict(Outcome outcome, String detail) {
    this(outcome, detail, null);
  }

  public Verdict {
    if (detail.length() > MAX_DETAIL) {
      detail = detail.substring(0, MAX_DETAIL - 3) + "...";
    }
  }
}
