package io.hurray4j.conformance;

import java.util.List;

/**
 * How one check went.
 *
 * @param listed whether the known failures name it
 */
public record Result(Check check, Verdict verdict, boolean listed) {
  /** What a result means for the run. */
  public enum Status {
    PASSED,
    FAILED,
    /** Unsupported, or not run. */
    SKIPPED,
    /** Failed, as the known failures say. */
    KNOWN;

    /** Returns how many of the results have this status. */
    public long count(List<Result> results) {
      return results.stream().filter(result -> result.status() == this).count();
    }
  }

  /** Returns the status. A known failure that passes has failed, so that the list stays true. */
  public Status status() {
    if (verdict.outcome() == Outcome.PASS) {
      return listed ? Status.FAILED : Status.PASSED;
    }
    if (verdict.outcome().isFailure()) {
      return listed ? Status.KNOWN : Status.FAILED;
    }
    return Status.SKIPPED;
  }

  /** Returns whether the check failed, known or not, in a way that the specification forbids. */
  public boolean breaksSpecification() {
    Outcome outcome = verdict.outcome();
    return check.isRequired() && outcome.isFailure() && outcome != Outcome.WRONG_CODE;
  }

  /** Returns why the check has its status; empty if it passed. */
  public String detail() {
    return listed && verdict.outcome() == Outcome.PASS
        ? "it is listed as a known failure; remove it from the list"
        : verdict.detail();
  }
}
