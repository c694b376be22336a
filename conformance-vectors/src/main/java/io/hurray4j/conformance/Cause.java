package io.hurray4j.conformance;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Failed checks that have the same outcome and rule, and so are likely to have one fix.
 *
 * @param rule the code that was due or was wrongly given, or the fields that differ; for a failure
 *     with none of them, the section
 * @param failures not empty; the best example is first
 */
public record Cause(Outcome outcome, String rule, List<Result> failures) {
  private static final List<Outcome> WORST_FIRST =
      List.of(
          Outcome.CRASHED,
          Outcome.TIMED_OUT,
          Outcome.BAD_ANSWER,
          Outcome.WRONGLY_REFUSED,
          Outcome.WRONG_VALUE,
          Outcome.WRONGLY_ACCEPTED,
          Outcome.WRONG_CODE,
          Outcome.PASS);

  private static final Comparator<Result> BEST_EXAMPLE_FIRST =
      comparing((Result result) -> !result.check().isRequired())
          .thenComparing(result -> result.check().isEncode())
          .thenComparingInt(result -> result.check().vector().bytes().length);

  public Cause {
    failures = failures.stream().sorted(BEST_EXAMPLE_FIRST).toList();
  }

  /** Groups failures. The worst outcomes come first, and within each those that are required. */
  public static List<Cause> of(List<Result> failures) {
    Map<Map.Entry<Outcome, String>, List<Result>> groups =
        failures.stream()
            .collect(
                Collectors.groupingBy(
                    result -> Map.entry(result.verdict().outcome(), ruleOf(result)),
                    LinkedHashMap::new,
                    Collectors.toList()));
    return groups.entrySet().stream()
        .map(
            group ->
                new Cause(group.getKey().getKey(), group.getKey().getValue(), group.getValue()))
        .sorted(
            comparingInt((Cause cause) -> WORST_FIRST.indexOf(cause.outcome))
                .thenComparing(cause -> cause.requiredCount() == 0))
        .toList();
  }

  private static String ruleOf(Result result) {
    Check check = result.check();
    if (result.verdict().cause() != null) {
      return result.verdict().cause();
    }
    // A list that is out of date has one fix, whichever rules its checks test.
    return check.codes().isEmpty() || result.verdict().outcome() == Outcome.PASS
        ? "in " + check.vector().section()
        : check.codes().getFirst();
  }

  /** Returns a failure to show: one that is required if there is one, with the shortest input. */
  public Result example() {
    return failures.getFirst();
  }

  /** Returns how many of the failures the specification alone makes failures. */
  public long requiredCount() {
    return failures.stream().filter(Result::breaksSpecification).count();
  }
}
