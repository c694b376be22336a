package io.hurray4j.fuzz.targets;

import com.sun.management.ThreadMXBean;
import io.hurray4j.codec.Finding;
import io.hurray4j.fuzz.property.BrokenProperty;
import io.hurray4j.validator.Report;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The assertions that targets share. */
final class Checks {
  /** A step that reads an input. */
  @FunctionalInterface
  interface Reading<T> {
    T run() throws IOException;
  }

  /** A step that passes findings on, and returns whether none was an error. */
  @FunctionalInterface
  interface Validation {
    boolean run(Consumer<Finding> findings) throws IOException;
  }

  // Room for the readers' fixed buffers, and for a finding in every field.
  private static final long FIXED_BYTES = 512 << 10;
  private static final long BYTES_PER_BYTE = 1024;
  private static final int MOST_ATTEMPTS = 5;
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private Checks() {}

  static void check(boolean holds, String property, Object... evidence) {
    if (!holds) {
      throw new BrokenProperty(property, Arrays.deepToString(evidence));
    }
  }

  static void same(String property, @Nullable Object expected, @Nullable Object found) {
    if (!Objects.deepEquals(expected, found)) {
      throw new BrokenProperty(
          property, Arrays.deepToString(new @Nullable Object[] {expected, found}));
    }
  }

  /** Runs a step that may be run again, and checks what it allocates against its input's size. */
  static <T> T bounded(byte[] input, Reading<T> reading) throws IOException {
    long most = FIXED_BYTES + BYTES_PER_BYTE * input.length;
    for (int attempt = 1; ; attempt++) {
      long before = THREADS.getCurrentThreadAllocatedBytes();
      T result = reading.run();
      long allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
      if (allocated <= most) {
        return result;
      }
      // An attempt may have paid for loading classes, or for specializing method handles.
      check(attempt < MOST_ATTEMPTS, "allocation is bounded by the input", allocated, input.length);
    }
  }

  /** Runs a validation, and checks that its findings are well formed. */
  static Report report(byte[] input, Validation validation) throws IOException {
    return report(
        input,
        () -> {
          List<Finding> findings = new ArrayList<>();
          boolean valid = validation.run(findings::add);
          Report report = new Report(findings);
          same("the verdict follows from the findings", report.isValid(), valid);
          return report;
        });
  }

  static Report report(byte[] input, Reading<Report> validation) throws IOException {
    Report report = bounded(input, validation);
    for (Finding finding : report.findings()) {
      check(
          finding.offset() >= 0 && finding.offset() <= input.length,
          "a finding points into the input",
          finding);
      checkMessage(finding.message());
    }
    return report;
  }

  static void checkMessage(@Nullable String message) {
    check(
        message != null && !message.isBlank() && message.chars().noneMatch(Character::isISOControl),
        "a message is one line of text",
        String.valueOf(message));
  }

  /** Checks that a validation accepts just what the naive reader does. */
  static void agree(Reading<?> naive, Report report) throws IOException {
    Verdict<?> verdict = Verdict.of(naive);
    check(
        verdict.value().isPresent() == report.isValid(),
        "the validator and the naive reader agree",
        verdict,
        report);
  }

  /**
   * Checks the codec, the validator in the codec's context, and the naive reader against each
   * other. Returns what the codec read, if the input is valid.
   */
  static <N, T> Optional<T> agree(
      byte[] input, Reading<N> naive, Report report, Reading<T> codec, BiConsumer<N, T> compare)
      throws IOException {
    Verdict<N> expected = Verdict.of(naive);
    Verdict<T> found = bounded(input, () -> Verdict.of(codec));
    same("the codec throws the validator's first error", report.firstError(), found.fault());
    check(
        expected.value().isPresent() == report.isValid(),
        "the codec and the naive reader agree",
        expected,
        found);
    found.value().ifPresent(value -> compare.accept(expected.value().orElseThrow(), value));
    return found.value();
  }

  /** Returns whether this input is among the few that get a costly check. */
  static boolean oneIn(int odds, byte[] input) {
    return new SplittableRandom(Arrays.hashCode(input) + (long) odds).nextInt(odds) == 0;
  }
}
