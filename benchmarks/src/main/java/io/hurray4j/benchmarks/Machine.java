package io.hurray4j.benchmarks;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** What Linux says of this machine. */
final class Machine {
  private Machine() {}

  static String describe() throws IOException {
    return cpus().size()
        + " CPUs ("
        + field("/proc/cpuinfo", "model name").orElse(System.getProperty("os.arch"))
        + "), Linux "
        + System.getProperty("os.version")
        + ", JDK "
        + Runtime.version().version().stream().map(String::valueOf).collect(joining("."));
  }

  /** Returns the numbers of the CPUs that this process may use. */
  static List<String> cpus() throws IOException {
    List<String> cpus = new ArrayList<>();
    for (String range :
        field("/proc/self/status", "Cpus_allowed_list").orElseThrow().split(",", -1)) {
      String[] ends = range.split("-", -1);
      IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
          .forEach(cpu -> cpus.add(Integer.toString(cpu)));
    }
    return cpus;
  }

  private static Optional<String> field(String file, String name) throws IOException {
    return Files.readAllLines(Path.of(file)).stream()
        .filter(line -> line.startsWith(name))
        .map(line -> line.substring(line.indexOf(':') + 1).strip())
        .findFirst();
  }
}
