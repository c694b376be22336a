package io.hurray4j.benchmarks;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A tree of this project, whose jars and scripts the timed processes run. */
record Checkout(Path root) {
  static Checkout current() {
    return new Checkout(Path.of(System.getProperty("project.root")));
  }

  /** Returns a path under its benchmarks folder. */
  String file(String path) {
    return root.resolve("benchmarks").resolve(path).toAbsolutePath().toString();
  }

  /** Returns the class path of the benchmarks and everything that they depend on. */
  String classPath() {
    return classPath("target/peers/lib");
  }

  /** Returns the class path of the benchmarks and the jars in one folder. */
  String classPath(String folder) {
    return file("target/peers/benchmarks.jar") + File.pathSeparator + file(folder) + "/*";
  }

  /** Returns the command that runs one of the benchmarks' scripts. */
  List<String> python(String script) {
    return List.of(file("python"), file("src/main/python/" + script));
  }

  /** Runs a script that builds or installs, which can take longer than an end may. */
  void prepare(String script, String... arguments) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(file(script))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD);
    builder.command().addAll(List.of(arguments));
    if (builder.start().waitFor() != 0) {
      throw new IOException(String.join(" ", builder.command()) + " failed");
    }
  }
}
