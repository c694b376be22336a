package io.hurray4j.codec.internal.bytes;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;

/**
 * Receives the findings of a decoder. The codec's own sink throws at the first error; the
 * validator's collects them all.
 */
@FunctionalInterface
public interface FindingSink {
  /** Stops at the first error and ignores warnings. */
  FindingSink THROWING =
      finding -> {
        if (finding.isError()) {
          throw new FormatException(finding);
        }
      };

  void report(Finding finding);

  default void report(Rule rule, long offset, String message) {
    report(new Finding(rule, offset, message));
  }

  /** Called for each whole handle, valid or not, with its two wire words. */
  default void onHandle(long byteSize, long fields, long offset) {}

  /** Called for a private type, layout, composition or scheme; {@code what} names it. */
  default void onPrivateTag(String what, long offset) {}
}
