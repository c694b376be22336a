package io.hurray4j.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.hurray4j.conformance.internal.JsonLines;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A testee behind pipes. One that gave no answer is replaced, so that no later check suffers. */
final class TesteeProcess implements Subject {
  private static final Duration TIME_TO_EXIT = Duration.ofSeconds(2);

  private final ProcessBuilder command;
  private final Duration timeout;
  private @Nullable Child child;

  TesteeProcess(List<String> command, Duration timeout) throws IOException {
    this.command = new ProcessBuilder(List.copyOf(command));
    this.timeout = timeout;
    this.child = new Child(this.command.start());
  }

  @Override
  public Verdict run(Check check, Strictness strictness) throws InterruptedException {
    Verdict verdict = ask(check, strictness);
    if (!verdict.outcome().isAnswer() && child != null) {
      child.kill();
      child = null;
    }
    return verdict;
  }

  private Verdict ask(Check check, Strictness strictness) throws InterruptedException {
    if (child == null) {
      try {
        child = new Child(command.start());
      } catch (IOException e) {
        return new Verdict(Outcome.CRASHED, "it cannot be started again: " + e.getMessage());
      }
    }
    String line = null;
    try {
      line =
          Background.await(child.exchange(JsonLines.toAscii(Judge.request(check)) + "\n"), timeout)
              .orElse(null);
      return line == null
          ? new Verdict(Outcome.CRASHED, child.lastWords())
          : Judge.judge(check, JsonLines.parse(line), strictness);
    } catch (TimeoutException e) {
      return Background.timedOut(timeout);
    } catch (JsonProcessingException e) {
      return new Verdict(Outcome.BAD_ANSWER, "the line is not one JSON value: " + line);
    } catch (IOException e) {
      return new Verdict(Outcome.BAD_ANSWER, String.valueOf(e.getMessage()));
    }
  }

  @Override
  public void close() {
    if (child != null) {
      child.finish();
      child = null;
    }
  }

  private static final class Child {
    private final Process process;
    private final LineReader answers;
    private final ErrorOutput errorOutput = new ErrorOutput();
    private final Future<String> errors;
    private boolean asked;

    Child(Process process) {
      this.process = process;
      this.answers = new LineReader(process.getInputStream());
      this.errors = Background.start(() -> errorOutput.read(process.getErrorStream()));
    }

    /**
     * Writes while it reads, as a testee may do either first. A failed write shows as no answer.
     */
    Future<Optional<String>> exchange(String request) {
      if (asked) {
        errorOutput.clear();
      }
      asked = true;
      var unused =
          Background.start(
              () -> {
                process.getOutputStream().write(request.getBytes(UTF_8));
                process.getOutputStream().flush();
                return request;
              });
      return Background.start(answers::next);
    }

    String lastWords() throws InterruptedException {
      if (!process.waitFor(TIME_TO_EXIT.toMillis(), TimeUnit.MILLISECONDS)) {
        return "it closed its output";
      }
      String exit = "it exited with " + process.exitValue();
      try {
        String said = Background.await(errors, TIME_TO_EXIT);
        return said.isEmpty() ? exit : exit + ": " + said;
      } catch (IOException | TimeoutException heldByItsChild) {
        return exit;
      }
    }

    /** Ends the input, and gives the testee time to write a profile or a leak report. */
    void finish() {
      var unused =
          Background.start(
              () -> {
                process.getOutputStream().close();
                return process;
              });
      try {
        process.waitFor(TIME_TO_EXIT.toMillis(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      kill();
    }

    // Through the handle, since Process.destroy would wait for a write that is stuck.
    void kill() {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.toHandle().destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }
}
