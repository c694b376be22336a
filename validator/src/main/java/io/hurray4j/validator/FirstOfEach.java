package io.hurray4j.validator;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.FindingSink;
import java.util.EnumSet;
import java.util.Set;

/**
 * Passes on the first finding of each rule, since one bad buffer can break a rule a billion times.
 */
final class FirstOfEach implements FindingSink {
  private final Set<Rule> seen = EnumSet.noneOf(Rule.class);
  private final FindingSink next;

  FirstOfEach(FindingSink next) {
    this.next = next;
  }

  boolean isNew(Rule rule) {
    return !seen.contains(rule);
  }

  @Override
  public void report(Finding finding) {
    if (seen.add(finding.rule())) {
      next.report(finding);
    }
  }
}
