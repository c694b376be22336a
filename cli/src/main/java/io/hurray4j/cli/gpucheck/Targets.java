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
  static final String IMAGES = "images from a float[], summed by PyTorch";
  static final String ALONE = "an image in the model alone";
  static final String POOLED = "an image through the pool";
  static final String LOADING = "loading a checkpoint";
  static final String UPLOAD = "pinned upload";
  static final String DOWNLOAD = "pinned download";
  static final String COPY = "copy on the device";

  /** The figure that ours is compared with, and what the report calls its speed. */
  private record Baseline(String figure, String speed) {}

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
        compare(handoff(bytes), torch(handoff(bytes)), 3, micros, outcomes);
      }
    }
    if (!handoffs.isEmpty()) {
      handoffs.sort(null);
      double spread = handoffs.getLast() / handoffs.getFirst();
      outcomes.add(new Outcome("slowest handoff over fastest", spread, true, 1.5));
    }
    limit(CALL, 300, micros, outcomes);
    limit(IMAGES, 2000, micros, outcomes);
    for (String copy : List.of(UPLOAD, DOWNLOAD, COPY)) {
      compare(copy, torch(copy), 0.95, micros, outcomes);
    }
    compare(POOLED, new Baseline(ALONE, "the model's speed alone"), 0.7, micros, outcomes);
    compare(
        LOADING, new Baseline("safetensors " + LOADING, "safetensors' speed"), 3, micros, outcomes);
    return outcomes;
  }

  private static Baseline torch(String name) {
    return new Baseline("torch " + name, "PyTorch's speed");
  }

  private static void limit(
      String name, double most, Map<String, Double> micros, List<Outcome> outcomes) {
    Double ours = micros.get(name);
    if (ours != null) {
      outcomes.add(new Outcome(name + ", us", ours, true, most));
    }
  }

  private static void compare(
      String name,
      Baseline peer,
      double least,
      Map<String, Double> micros,
      List<Outcome> outcomes) {
    Double ours = micros.get(name);
    Double theirs = micros.get(peer.figure());
    if (ours != null && theirs != null) {
      outcomes.add(new Outcome(name + ", times " + peer.speed(), theirs / ours, false, least));
    }
  }
}
