package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.codec.Finding;
import io.hurray4j.conformance.internal.Fields;
import io.hurray4j.conformance.internal.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The vectors, read once, and ways to run them. */
final class Suite {
  static final Path ROOT = Path.of(System.getProperty("project.root"));
  static final Duration PATIENT = Duration.ofMinutes(1);
  static final List<Vector> ALL = Vector.all();
  static final List<Vector> INPUTS = ALL.stream().filter(v -> !v.isConversation()).toList();

  private Suite() {}

  static List<Check> checks(String... globs) {
    List<Glob> wanted = Stream.of(globs).map(Glob::of).toList();
    return checks(ALL).stream().filter(check -> Glob.anyMatches(wanted, check)).toList();
  }

  static List<Check> checks(List<Vector> vectors) {
    return vectors.stream().flatMap(vector -> vector.checks().stream()).toList();
  }

  /** Runs the checks, and closes the subject. */
  static Runner run(Subject subject, Strictness strictness, List<Check> checks)
      throws InterruptedException {
    try (subject) {
      Runner runner = new Runner(strictness, List.of());
      runner.run("it", subject, checks);
      return runner;
    }
  }

  static List<Outcome> outcomes(Runner runner) {
    return runner.results().stream().map(result -> result.verdict().outcome()).toList();
  }

  static void assertAllPassed(Runner runner) {
    assertThat(
            runner.results().stream()
                .filter(result -> result.status() != Result.Status.PASSED)
                .map(result -> result.check() + ": " + result.verdict()))
        .isEmpty();
    assertThat(runner.succeeded()).isTrue();
  }

  static List<Finding> findings(Vector vector) {
    try {
      return Testee.findings(
          Kind.named(vector.kind()).orElseThrow(), vector.bytes(), new Fields(vector.json()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the command that runs a script of the project's; outside CI, skips without Python. */
  static List<String> python(String script, String... args) throws Exception {
    String probe = "python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'";
    assumeTrue(
        Boolean.getBoolean("ci") || new ProcessBuilder("sh", "-c", probe).start().waitFor() == 0,
        "needs python3, version 3.10 or later");
    return Stream.concat(
            Stream.of("python3", "-B", ROOT.resolve(script).toString()), Stream.of(args))
        .toList();
  }
}
