package io.hurray4j.conformance;

import static io.hurray4j.conformance.Outcome.BAD_ANSWER;
import static io.hurray4j.conformance.Outcome.CRASHED;
import static io.hurray4j.conformance.Outcome.NOT_RUN;
import static io.hurray4j.conformance.Outcome.PASS;
import static io.hurray4j.conformance.Outcome.TIMED_OUT;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TesteeProcessTest {
  private static final Duration POLL = Duration.ofMillis(10);
  private static final String REFUSE = "echo '{\"valid\":false}'";
  private static final List<Check> INVALID =
      Suite.checks("handle/device/*f:decode", "handle/device/09");

  private static Runner run(String script) throws Exception {
    return Suite.run(
        Subject.testee(List.of("sh", "-c", script), Suite.PATIENT),
        Strictness.SPECIFICATION,
        INVALID);
  }

  @Test
  void pythonTesteePassesEveryHandleVectorWithItsCodes() throws Exception {
    Subject python = Subject.testee(Suite.python("examples/testee/testee.py"), Suite.PATIENT);
    Runner runner = Suite.run(python, Strictness.CODES, Suite.checks(Suite.INPUTS));

    assertThat(runner.results(Result.Status.PASSED))
        .map(Result::check)
        .isEqualTo(Suite.checks("handle"));
    assertThat(runner.succeeded()).isTrue();
  }

  @Test
  void restartsATesteeThatDiesAndSaysHow() throws Exception {
    Runner runner = run("read a; " + REFUSE + "; read a; echo 'out of cheese' >&2; exit 7");

    assertThat(Suite.outcomes(runner)).containsExactly(PASS, CRASHED, PASS, CRASHED);
    assertThat(runner.results().get(1).detail()).isEqualTo("it exited with 7: out of cheese");
  }

  @Test
  void keepsTheFirstAndTheLastLineOfALongCrash() throws Exception {
    Runner runner = run("read a; (echo 'panicked at lib.rs:7'; seq 5000; echo bye) >&2; exit 101");

    assertThat(runner.results().getFirst().detail())
        .startsWith("it exited with 101: panicked at lib.rs:7\n")
        .contains(" ... ")
        .endsWith("5000\nbye");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"cat", "yes", "yes ''", "yes null", "yes '{\"valid\":false} x'", "cat /dev/zero"})
  void givesUpOnATesteeThatSpeaksAnotherProtocol(String script) throws Exception {
    Runner runner = run(script);

    assertThat(Suite.outcomes(runner)).containsExactly(BAD_ANSWER, BAD_ANSWER, BAD_ANSWER, NOT_RUN);
    assertThat(runner.problems()).containsExactly("gave up on it, which gave no answer in 3 tries");
  }

  @Test
  void isNotBlockedByAFloodOnStandardErrorOrByCarriageReturns() throws Exception {
    Suite.assertAllPassed(
        run(
            "while read a; do head -c 300000 /dev/zero >&2; printf '{\"valid\":false}\\r"
                + "\\n"
                + "'; done"));
  }

  @Test
  void endsAHungTesteeAndItsChildren(@TempDir Path folder) throws Exception {
    Path pid = folder.resolve("pid");
    String script = "sleep 600 & echo $! > \"$0.new\"; mv \"$0.new\" \"$0\"; wait";
    try (Subject testee =
        Subject.testee(List.of("sh", "-c", script, pid.toString()), Duration.ofMillis(50))) {
      while (!Files.exists(pid)) {
        Thread.sleep(POLL);
      }
      long child = Long.parseLong(Files.readString(pid).strip());

      assertThat(testee.run(INVALID.getFirst(), Strictness.CODES).outcome()).isEqualTo(TIMED_OUT);
      // A process that has ended has no command, even while nobody has reaped it.
      while (ProcessHandle.of(child).flatMap(process -> process.info().command()).isPresent()) {
        Thread.sleep(POLL);
      }
    }
  }

  @Test
  void givesUpOnATesteeThatHasStoppedAnswering() throws InterruptedException {
    List<Check> checks = Suite.checks("handle/size");
    Subject tiring =
        (check, ignored) ->
            check.equals(checks.getFirst()) ? Verdict.PASS : Background.timedOut(Suite.PATIENT);
    Runner runner = Suite.run(tiring, Strictness.CODES, checks);

    assertThat(Suite.outcomes(runner)).filteredOn(TIMED_OUT::equals).hasSize(10);
    assertThat(runner.problems())
        .containsExactly("gave up on it, which timed out 10 times in a row");
  }
}
