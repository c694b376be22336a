package io.hurray4j.usage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compiles and runs programs against the libraries, as a user would. */
record Jdk(Path home) {
  static final Jdk CURRENT = new Jdk(Path.of(System.getProperty("java.home")));
  static final Path ROOT = Path.of(System.getProperty("project.root"));
  static final Path PROGRAMS = ROOT.resolve("usage-tests/src/test/resources/programs");
  static final String LIBRARIES = System.getProperty("libraries");
  static final String OLDEST_NETTY = Pattern.quote(System.getProperty("oldest.netty.version"));

  private static final Path MODEL =
      ROOT.resolve("formats/src/test/resources/arrays/sample.safetensors");

  /** Returns those of the libraries whose path has a match for {@code pattern}. */
  static String libraries(String pattern) {
    Pattern wanted = Pattern.compile(pattern);
    return Stream.of(LIBRARIES.split(File.pathSeparator))
        .filter(path -> wanted.matcher(path.replace(ROOT.toString(), "").replace('\\', '/')).find())
        .collect(Collectors.joining(File.pathSeparator));
  }

  /** Returns the jars of other versions of our dependencies whose names have a match. */
  static String otherVersions(String pattern) throws IOException {
    try (Stream<Path> jars = Files.list(ROOT.resolve("usage-tests/target/other-versions"))) {
      List<String> found =
          jars.filter(jar -> Pattern.compile(pattern).matcher(jar.getFileName().toString()).find())
              .map(Path::toString)
              .toList();
      assertThat(found).as(pattern).isNotEmpty();
      return String.join(File.pathSeparator, found);
    }
  }

  static void compile(Object... args) {
    tool("javac", args);
  }

  /** Runs one of the JDK's tools, and returns both outputs of a success. */
  static String tool(String name, Object... args) {
    StringWriter messages = new StringWriter();
    PrintWriter out = new PrintWriter(messages, true);
    int exitCode =
        ToolProvider.findFirst(name)
            .orElseThrow()
            .run(out, out, words(args).toArray(String[]::new));
    assertThat(exitCode).as("%s", messages).isZero();
    return messages.toString();
  }

  /** Runs in {@code directory}, with a model.safetensors, and returns both outputs of a success. */
  String run(Path directory, Object... args) throws IOException, InterruptedException {
    Files.copy(MODEL, directory.resolve("model.safetensors"), StandardCopyOption.REPLACE_EXISTING);
    Path log = directory.resolve("output.log");
    Stream<String> java =
        words(home.resolve("bin/java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    Process process =
        new ProcessBuilder(Stream.concat(java, words(args)).toList())
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      boolean ended = process.waitFor(2, TimeUnit.MINUTES);
      String output = Files.readString(log);
      assertThat(ended).as("it ends by itself: %s", output).isTrue();
      assertThat(process.exitValue()).as("%s", output).isZero();
      return output;
    } finally {
      process.destroyForcibly();
    }
  }

  private static Stream<String> words(Object... args) {
    return Stream.of(args).map(Object::toString);
  }
}
