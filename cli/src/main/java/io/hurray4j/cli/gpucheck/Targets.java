package io.hurray4j.cli.gpucheck;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The speeds that we aim for, by the names of the figures that the steps give. */
final class Targets {
  static final List<Long> HANDOFF_BYTES = List.of(4L << 10, 1L << 20, 64L << 20, 1L << 30);
  static final long COPY_BYTES = 64 << 20;
  static final String CALL = "call to PyTorch";
  static final String UPLOAD = "pinned upload";
  static final String DOWNLOAD = "pinned download";
  static final String COPY = "copy on the device";

  private static final String TORCH = "torch ";

  /** A target: {@code found} is to be below {@code bound}, or else at least that. */
  record Outcome(String subject, double found, boolean isUpperBound, double bound) {
    boolean isMet() {
      return isUpperBound ? found < bound : found >= bound;
    }

    @Override
    public String toString() {
      return String.format(
          Locale.ROOT,
          "%s: %.2f; wanted %s %.2f",
          subject,
          found,
          isUpperBound ? "under" : "at least",
          bound);
    }
  }

  private Targets() {}

  static String handoff(long bytes) {
    return "handoff of " + bytes + " bytes";
  }

  static List<Outcome> of(Map<String, Double> micros) {
    List<Outcome> outcomes = new ArrayList<>();
    List<Double> handoffs = new ArrayList<>();
    for (long bytes : HANDOFF_BYTES) {
      Double ours = micros.get(handoff(bytes));
      if (ours != null) {
        handoffs.add(ours);
        outcomes.add(new Outcome(handoff(bytes) + ", us", ours, true, 60));
        compare(handoff(bytes), 3, micros, outcomes);
      }
    }
    if (!handoffs.isEmpty()) {
      handoffs.sort(null);
      double spread = handoffs.getLast() / handoffs.getFirst();
      outcomes.add(new Outcome("slowest handoff over fastest", spread, true, 1.5));
    }
    Double call = micros.get(CALL);
    if (call != null) {
      outcomes.add(new Outcome(CALL + ", us", call, true, 300));
    }
    for (String copy : List.of(UPLOAD, DOWNLOAD, COPY)) {
      compare(copy, 0.95, micros, outcomes);
    }
    return outcomes;
  }

  private static void compare(
      String name, double least, Map<String, Double> micros, List<Outcome> outcomes) {
    Double ours = micros.get(name);
    Double theirs = micros.get(TORCH + name);
    if (ours != null && theirs != null) {
      outcomes.add(new Outcome(name + ", times PyTorch's speed", theirs / ours, false, least));
    }
  }
}
