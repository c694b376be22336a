package io.hurray4j.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The Python environment of the peers, which benchmarks/python makes when it is first needed. */
final class Python {
  private static final Path ROOT = Path.of(System.getProperty("project.root"));

  private Python() {}

  /** Returns the command that runs one of the benchmarks' scripts. */
  static List<String> command(String script) {
    return List.of(
        ROOT.resolve("benchmarks/python").toString(),
        ROOT.resolve("benchmarks/src/main/python").resolve(script).toString());
  }

  /** Installs the environment unless it is there, which can take longer than an end may. */
  static void install() throws IOException, InterruptedException {
    Process setUp =
        new ProcessBuilder(ROOT.resolve("benchmarks/python").toString(), "-c", "")
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    if (setUp.waitFor() != 0) {
      throw new IOException("the Python peers could not be installed");
    }
  }
}
