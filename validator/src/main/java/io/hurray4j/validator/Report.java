package io.hurray4j.validator;

import io.hurray4j.codec.Finding;
import java.util.List;
import java.util.Optional;

/** The findings for one input, in the order they were found. Immutable. */
public record Report(List<Finding> findings) {
  public Report {
    findings = List.copyOf(findings);
  }

  /** Returns whether there is no error. A valid input may have warnings. */
  public boolean isValid() {
    return firstError().isEmpty();
  }

  /** Returns the first finding that is an error. */
  public Optional<Finding> firstError() {
    return findings.stream().filter(Finding::isError).findFirst();
  }
}
