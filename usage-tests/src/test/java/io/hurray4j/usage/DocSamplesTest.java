package io.hurray4j.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Compiles and runs every {@code ```java} block of README.md and docs/*.md.
 *
 * <p>A block is the body of a {@code main} method, in a JVM of its own, and must end with status 0.
 * It is compiled for Java 21 with no preview, unless it is about a {@code MemorySegment}. Its
 * working directory is empty but for a model.safetensors. What imports.txt lists is imported, and a
 * block may start with imports of its own. With the line {@code <!-- compile only: REASON -->} just
 * above it, a block is not run.
 *
 * <p>{@code -Dmanual=FOLDER} takes the pages from another checkout, such as a release's.
 */
class DocSamplesTest {
  private static final Path MANUAL = Jdk.ROOT.resolve(System.getProperty("manual", ""));
  private static final Pattern BLOCK =
      Pattern.compile(
          "(?ms)^ *(<!-- compile only: [^\\n"
              + "]+ -->\\s*)?```java *\\n"
              + "((?: *import [^\\n"
              + "]*\\n"
              + "|\\n"
              + ")*)(.*?)^ *```");
  private static final Pattern FOREIGN_MEMORY = Pattern.compile("MemorySegment|\\.segment\\(\\)");

  record Sample(String place, boolean runs, String imports, String statements) {
    @Override
    public String toString() {
      return place;
    }
  }

  @TempDir Path directory;

  static List<Sample> samples() throws IOException {
    List<Sample> samples = new ArrayList<>();
    try (Stream<Path> docs = Files.list(MANUAL.resolve("docs"))) {
      // The Spark module compiles its own page, since only it has Spark.
      Stream<Path> pages =
          docs.filter(page -> page.toString().endsWith(".md") && !page.endsWith("spark.md"))
              .sorted();
      for (Path page : Stream.concat(Stream.of(MANUAL.resolve("README.md")), pages).toList()) {
        samples.addAll(samplesOf(MANUAL.relativize(page).toString(), Files.readString(page)));
      }
    }
    return samples;
  }

  private static List<Sample> samplesOf(String name, String markdown) {
    String text = markdown.replace("\r\n", "\n");
    List<Sample> samples = new ArrayList<>();
    for (Matcher block = BLOCK.matcher(text); block.find(); ) {
      long line = text.substring(0, block.start(2)).lines().count();
      samples.add(
          new Sample(name + ":" + line, block.group(1) == null, block.group(2), block.group(3)));
    }
    assertThat(samples)
        .as("the blocks of " + name)
        .hasSize((int) text.lines().filter(line -> line.contains("```java")).count());
    return samples;
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("samples")
  void compilesAndRuns(Sample sample) throws Exception {
    String imports = Files.readString(Jdk.PROGRAMS.resolve("imports.txt")) + sample.imports();
    Path classes = Files.createDirectory(directory.resolve("classes"));
    String program =
        "class Sample { public static void main(String[] args) throws Exception {\n"
            + sample.statements()
            + "}}\n";
    List<Object> javac =
        new ArrayList<>(List.of("--release=21", "-proc:none", "-cp", Jdk.LIBRARIES));
    if (FOREIGN_MEMORY.matcher(program).find()) {
      imports += "import java.lang.foreign.*; import static java.lang.foreign.ValueLayout.*;\n";
      javac.add("--patch-module=java.base=" + Jdk.ROOT.resolve("target/foreign-api"));
    }
    javac.add(Files.writeString(classes.resolve("Sample.java"), imports + program));
    assertThatCode(
            () -> {
              Jdk.compile(javac.toArray());
              if (sample.runs()) {
                String classPath = classes + File.pathSeparator + Jdk.LIBRARIES;
                Path work = Files.createDirectory(directory.resolve("work"));
                Jdk.CURRENT.run(
                    work, "--enable-native-access=ALL-UNNAMED", "-cp", classPath, "Sample");
              }
            })
        .as(sample.place())
        .doesNotThrowAnyException();
  }

  @Test
  void aSampleThatDoesNotCompileOnJava21OrThatThrowsFails() {
    List<Sample> samples =
        samplesOf("page", "```java\nIO.println();\n```\n\n```java\nList.of().getFirst();\n```\n");
    assertThatThrownBy(() -> compilesAndRuns(samples.get(0)))
        .hasMessageContainingAll("page:1", "IO.println()");
    directory = directory.resolve("classes");
    assertThatThrownBy(() -> compilesAndRuns(samples.get(1)))
        .hasMessageContainingAll("page:5", "NoSuchElementException");
  }
}
