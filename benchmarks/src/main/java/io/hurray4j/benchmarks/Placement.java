package io.hurray4j.benchmarks;

import java.io.IOException;
import java.util.List;

/** Which CPUs the two processes of a side may use. Every side gets the same. */
enum Placement {
  /** Each has half of those that we may use. */
  APART,
  /** Both share the first. */
  TOGETHER,
  /** The kernel chooses. */
  FREE;

  /** Returns what to put before the command of one process. */
  List<String> launcher(boolean listens) throws IOException {
    return this == FREE ? List.of() : List.of("taskset", "--cpu-list", cpus(listens));
  }

  /** Returns the CPUs of one process, separated by commas. */
  String cpus(boolean listens) throws IOException {
    List<String> cpus = Machine.cpus();
    int half = cpus.size() / 2;
    if (this == FREE) {
      return String.join(",", cpus);
    }
    if (this == TOGETHER || half == 0) {
      return cpus.getFirst();
    }
    return String.join(",", listens ? cpus.subList(half, 2 * half) : cpus.subList(0, half));
  }
}
