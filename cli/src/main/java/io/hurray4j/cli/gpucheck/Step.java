package io.hurray4j.cli.gpucheck;

import java.util.Locale;

/** The steps of the check. */
enum Step {
  CONTRACT(60, "the back end's contract"),
  CAPTURE(60, "our calls leave another library's graph capture alone"),
  LIES(60, "a wrong descriptor or size is refused, and the context stays usable"),
  OUTLIVES(60, "a tensor outlives its sender, and goes with its last holder"),
  LATE(60, "a late or dead producer holds up nothing else"),
  POOL(60, "a segment is mapped once, and buffers take about their size"),
  STORE(60, "workers share a store's one read-only copy; TCP stages it"),
  SPEED(60, "handoffs and copies"),
  PYTHON(60, "the Python package, with the driver alone"),
  PYTORCH(120, "PyTorch in both directions, and its own speed"),
  HABITS(120, "ordinary PyTorch code gets right values"),
  CUPY(60, "so does ordinary CuPy code"),
  JAX(60, "so does ordinary JAX code"),
  MODEL(120, "ResNet-50 through a pool of workers"),
  LOADING(120, "loading a checkpoint, beside safetensors");

  final int timeoutSeconds;
  final String subject;

  Step(int timeoutSeconds, String subject) {
    this.timeoutSeconds = timeoutSeconds;
    this.subject = subject;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
