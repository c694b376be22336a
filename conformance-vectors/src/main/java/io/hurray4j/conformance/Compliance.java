package io.hurray4j.conformance;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The verdict on one level of the specification's {@code impl/compliance.md}, or on one optional
 * feature. It counts only {@linkplain Check#isRequired() required} checks, and a known failure
 * counts as failed.
 *
 * @param missing the checks that were left out, unsupported or not run
 */
public record Compliance(String name, Standing standing, long passed, long failed, long missing) {
  private static final String READER = "level 1, reader";
  private static final String WRITER = "level 2, writer";
  private static final String SERVER = "level 3, server";
  private static final String CLIENT = "level 3, client";

  /** What a run shows. A level also needs the levels below it. */
  public enum Standing {
    PASSES,
    /** Nothing failed, but some checks of this level or of one below it are missing. */
    INCOMPLETE,
    FAILS,
    NOT_RUN;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  /** Returns the four levels, and then each optional feature of which a check was answered. */
  public static List<Compliance> of(List<Check> all, List<Result> results) {
    Map<String, Long> totals =
        all.stream()
            .filter(Check::isRequired)
            .collect(
                Collectors.groupingBy(
                    Compliance::nameOf, LinkedHashMap::new, Collectors.counting()));
    Map<String, List<Result>> answered =
        results.stream()
            .filter(result -> result.check().isRequired())
            .filter(result -> result.status() != Result.Status.SKIPPED)
            .collect(Collectors.groupingBy(result -> nameOf(result.check())));
    Map<String, Compliance> own = new LinkedHashMap<>();
    for (String name : List.of(READER, WRITER, SERVER, CLIENT)) {
      own.put(name, count(name, totals, answered));
    }
    totals.keySet().stream()
        .filter(answered::containsKey)
        .forEach(name -> own.putIfAbsent(name, count(name, totals, answered)));

    List<Compliance> verdicts = new ArrayList<>(own.values());
    verdicts.set(1, verdicts.get(1).needing(verdicts.get(0)));
    verdicts.set(2, verdicts.get(2).needing(verdicts.get(0)).needing(verdicts.get(1)));
    verdicts.set(3, verdicts.get(3).needing(verdicts.get(0)).needing(verdicts.get(1)));
    return List.copyOf(verdicts);
  }

  private static String nameOf(Check check) {
    Vector vector = check.vector();
    if (vector.isExtension()) {
      return "extension: " + vector.section();
    }
    return vector
        .optionalFeature()
        .map(feature -> "optional: " + feature)
        .orElse(
            switch (vector.target()) {
              case TESTEE -> check.isEncode() ? WRITER : READER;
              case SERVER -> SERVER;
              case CLIENT -> CLIENT;
            });
  }

  private static Compliance count(
      String name, Map<String, Long> totals, Map<String, List<Result>> answered) {
    List<Result> results = answered.getOrDefault(name, List.of());
    long failed = results.stream().filter(Result::breaksSpecification).count();
    long missing = totals.getOrDefault(name, 0L) - results.size();
    Standing standing = Standing.PASSES;
    if (results.isEmpty()) {
      standing = Standing.NOT_RUN;
    } else if (failed > 0) {
      standing = Standing.FAILS;
    } else if (missing > 0) {
      standing = Standing.INCOMPLETE;
    }
    return new Compliance(name, standing, results.size() - failed, failed, missing);
  }

  private Compliance needing(Compliance below) {
    Standing limit = below.standing == Standing.NOT_RUN ? Standing.INCOMPLETE : below.standing;
    return standing.compareTo(limit) >= 0
        ? this
        : new Compliance(name, limit, passed, failed, missing);
  }
}
