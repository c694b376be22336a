package io.hurray4j.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.code_intelligence.jazzer.sanitizers.Constants;
import io.hurray4j.fuzz.targets.Target;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** One target under Jazzer, in a JVM of its own, since libFuzzer runs once in a process. */
final class Campaign {
  /**
   * What a campaign did.
   *
   * @param edges how many edges of the product and the naive reader the corpus reaches
   * @param inputs how many inputs the corpus now has
   */
  record Result(
      Target target,
      long executions,
      long perSecond,
      long edges,
      int inputs,
      Optional<Path> finding,
      String cause) {}

  // The naive reader's comparisons guide the fuzzer to a check that the product lacks.
  private static final String INSTRUMENTED = "io.hurray4j.**";
  // Jazzer copies every string that is compared, and the last of these tries all the rule codes.
  private static final String NOT_INSTRUMENTED =
      String.join(
          File.pathSeparator,
          "io.hurray4j.fuzz.targets.**",
          "io.hurray4j.fuzz.exchange.**",
          "io.hurray4j.fuzz.recipe.**",
          "io.hurray4j.transport.internal.protobuf.**",
          "io.hurray4j.transport.TransferException");
  private static final int SECONDS_FOR_AN_INPUT = 60;

  private final Target target;
  private final Corpus corpus;

  Campaign(Target target, Corpus corpus) {
    this.target = target;
    this.corpus = corpus;
  }

  Result run(int seconds) throws IOException, InterruptedException {
    Path inputs = corpus.seeded(target);
    Path log = corpus.scratch(target + ".log");
    Path crash = corpus.scratch(target + ".crash");
    Files.deleteIfExists(crash);
    int status =
        Child.run(
            log,
            List.of(
                // The optimizing compiler takes minutes to pay for itself on instrumented code.
                "-XX:TieredStopAtLevel=" + (seconds < 600 ? 1 : 4),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + Child.class.getName(),
                "--target_args=" + target.name(),
                "--instrumentation_includes=" + INSTRUMENTED,
                "--instrumentation_excludes=" + NOT_INSTRUMENTED,
                // The sanitizers watch APIs that we do not call, and their allocations would count
                // as ours.
                "--disabled_hooks="
                    + String.join(File.pathSeparator, Constants.SANITIZER_HOOK_NAMES),
                "--reproducer_path=" + log.getParent(),
                "-dict=" + corpus.dictionary(target),
                "-exact_artifact_path=" + crash,
                "-max_len=" + target.maxInputBytes(),
                "-max_total_time=" + seconds,
                "-timeout=" + SECONDS_FOR_AN_INPUT,
                // It would save an input that is only slow where it saves a finding.
                "-report_slow_units=" + Integer.MAX_VALUE,
                "-entropic_scale_per_exec_time=1",
                "-print_final_stats=1",
                inputs.toString()));

    String output = Files.readString(log, ISO_8859_1);
    long executions = last("number_of_executed_units: +(\\d+)", output);
    Optional<Path> finding = Optional.empty();
    String cause = "";
    if (Files.exists(crash)) {
      byte[] input = Files.readAllBytes(crash);
      // What hung or brought down its JVM would do the same to this one.
      boolean threw =
          output.contains("== Java Exception: ") && !output.contains("FuzzerSecurityIssue");
      byte[] smallest = threw ? Minimizer.minimize(target::run, input) : input;
      finding = Optional.of(corpus.keepFinding(target, smallest));
      cause =
          (threw ? Minimizer.failureOf(target::run, smallest) : Optional.<Throwable>empty())
              .map(Throwable::toString)
              .orElse("It hung, crashed, or failed just once; see " + log);
    } else if (status != 0 || executions == 0) {
      throw new IOException(
          "the campaign for " + target + " ended with " + status + "; see " + log);
    }
    return new Result(
        target,
        executions,
        last("average_exec_per_sec: +(\\d+)", output),
        last(" cov: (\\d+)", output),
        Corpus.filesIn(inputs).size(),
        finding,
        cause);
  }

  private static long last(String figure, String output) {
    return Pattern.compile(figure)
        .matcher(output)
        .results()
        .mapToLong(match -> Long.parseLong(match.group(1)))
        .reduce(0, (ignored, later) -> later);
  }
}
