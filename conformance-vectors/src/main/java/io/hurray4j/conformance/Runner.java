package io.hurray4j.conformance;

import io.hurray4j.conformance.Result.Status;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Runs checks and keeps their results. For one thread at a time. */
public final class Runner {
  private static final int TRIES_FOR_A_FIRST_ANSWER = 3;
  private static final int MAX_TIMEOUTS_IN_A_ROW = 10;

  private final Strictness strictness;
  private final List<Glob> knownFailures;
  private final List<Result> results = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  /** Starts a run with no results. */
  public Runner(Strictness strictness, List<Glob> knownFailures) {
    this.strictness = strictness;
    this.knownFailures = List.copyOf(knownFailures);
  }

  /**
   * Runs the checks in order, or until the subject has stopped answering. Leaves it open.
   *
   * @param name what to call the subject in a {@linkplain #problems() problem}
   */
  public void run(String name, Subject subject, List<Check> checks) throws InterruptedException {
    String gaveUp = null;
    boolean answered = false;
    boolean asExpected = false;
    int tries = 0;
    int timeouts = 0;
    for (Check check : checks) {
      Verdict verdict =
          gaveUp == null ? subject.run(check, strictness) : new Verdict(Outcome.NOT_RUN, gaveUp);
      Result result = new Result(check, verdict, isListed(check, verdict));
      results.add(result);
      answered |= verdict.outcome().isAnswer();
      asExpected |= verdict.outcome() == Outcome.PASS || result.status() == Status.KNOWN;
      timeouts = verdict.outcome() == Outcome.TIMED_OUT ? timeouts + 1 : 0;
      if (!answered && ++tries == TRIES_FOR_A_FIRST_ANSWER) {
        gaveUp = "gave up on " + name + ", which gave no answer in " + tries + " tries";
      } else if (timeouts == MAX_TIMEOUTS_IN_A_ROW) {
        gaveUp = "gave up on " + name + ", which timed out " + timeouts + " times in a row";
      }
    }
    if (gaveUp != null || !asExpected) {
      problems.add(gaveUp != null ? gaveUp : name + " passed nothing");
    }
  }

  private boolean isListed(Check check, Verdict verdict) {
    String name = check.name();
    List<Glob> globs = knownFailures.stream().filter(glob -> glob.matches(name)).toList();
    return !globs.isEmpty()
        && !(verdict.outcome() == Outcome.PASS && globs.stream().anyMatch(Glob::mayPass));
  }

  /** Returns every result so far, in order. */
  public List<Result> results() {
    return List.copyOf(results);
  }

  /** Returns the results with this status. */
  public List<Result> results(Status status) {
    return results.stream().filter(result -> result.status() == status).toList();
  }

  /** Returns the results of each section, in the order they were run. */
  public Map<String, List<Result>> bySection() {
    return results.stream()
        .collect(
            Collectors.groupingBy(
                result -> result.check().vector().section(),
                LinkedHashMap::new,
                Collectors.toList()));
  }

  /**
   * Returns what fails the run apart from single checks: giving up, or a subject with neither a
   * pass nor a known failure.
   */
  public List<String> problems() {
    return List.copyOf(problems);
  }

  /** Returns whether something was run, no check failed and there is no problem. */
  public boolean succeeded() {
    return !results.isEmpty() && problems.isEmpty() && results(Status.FAILED).isEmpty();
  }
}
