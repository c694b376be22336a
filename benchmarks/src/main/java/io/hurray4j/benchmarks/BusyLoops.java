package io.hurray4j.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A process that spins on each of our CPUs, until this is closed or the JVM dies. */
final class BusyLoops implements AutoCloseable {
  private final List<Process> loops = new ArrayList<>();

  BusyLoops() throws IOException {
    for (String cpu : Machine.cpus()) {
      ProcessBuilder loop = new ProcessBuilder("taskset", "--cpu-list", cpu);
      loop.command()
          .addAll(List.of("setpriv", "--pdeathsig=KILL", "sh", "-c", "while :; do :; done"));
      loops.add(loop.redirectError(ProcessBuilder.Redirect.INHERIT).start());
    }
  }

  /** Ends the loops, and throws if one had ended already. */
  @Override
  public void close() throws IOException {
    boolean allRan = loops.stream().allMatch(Process::isAlive);
    loops.forEach(loop -> loop.destroyForcibly().onExit().join());
    if (!allRan) {
      throw new IOException("a busy loop ended early");
    }
  }
}
