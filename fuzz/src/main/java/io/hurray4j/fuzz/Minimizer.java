package io.hurray4j.fuzz;

import io.hurray4j.fuzz.property.BrokenProperty;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Shrinks an input for as long as it fails in the same way. */
final class Minimizer {
  /** What an input is given to. */
  @FunctionalInterface
  interface Subject {
    void run(byte[] input) throws IOException;
  }

  private static final int MOST_RUNS = 20_000;
  // A run that shows a hang or a leak first waits to be sure of it.
  private static final long MOST_NANOS = TimeUnit.MINUTES.toNanos(1);

  private final Subject subject;
  private final Optional<String> wanted;
  private byte[] smallest;
  private final long startNanos = System.nanoTime();
  private int runs;

  private Minimizer(Subject subject, byte[] input) {
    this.subject = subject;
    this.smallest = input;
    this.wanted = failureOf(subject, input).map(Minimizer::signature);
  }

  static Optional<Throwable> failureOf(Subject subject, byte[] input) {
    try {
      subject.run(input.clone());
      return Optional.empty();
    } catch (IOException | RuntimeException | AssertionError failure) {
      return Optional.of(failure);
    }
  }

  /** Drops every run of bytes that the failure does not need, and then zeroes every such run. */
  static byte[] minimize(Subject subject, byte[] input) {
    Minimizer minimizer = new Minimizer(subject, input);
    if (minimizer.wanted.isPresent()) {
      minimizer.tryEveryRun(false);
      minimizer.tryEveryRun(true);
    }
    return minimizer.smallest;
  }

  private void tryEveryRun(boolean asZeros) {
    for (int length = Integer.highestOneBit(smallest.length); length > 0; length /= 2) {
      for (int at = smallest.length - length; at >= 0 && mayGoOn(); at -= length) {
        int kept = asZeros ? length : 0;
        byte[] candidate = new byte[smallest.length - length + kept];
        System.arraycopy(smallest, 0, candidate, 0, at);
        System.arraycopy(
            smallest, at + length, candidate, at + kept, smallest.length - at - length);
        if (!Arrays.equals(candidate, smallest)) {
          runs++;
          smallest =
              failureOf(subject, candidate).map(Minimizer::signature).equals(wanted)
                  ? candidate
                  : smallest;
        }
      }
    }
  }

  private boolean mayGoOn() {
    return runs < MOST_RUNS && System.nanoTime() - startNanos < MOST_NANOS;
  }

  private static String signature(Throwable failure) {
    return failure instanceof BrokenProperty broken
        ? broken.property()
        : failure.getClass() + " " + Stream.of(failure.getStackTrace()).findFirst();
  }
}
