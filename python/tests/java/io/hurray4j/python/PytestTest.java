package io.hurray4j.python;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.childjvm.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs pytest with each interpreter of {@code -Dpythons}, and prints what it skipped. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the Python package needs Linux")
class PytestTest {
  private static final boolean IN_CI = System.getProperty("ci") != null;
  // The tests wait for other processes much of the time, so several files run at once.
  private static final int SHARDS = 3;
  private static final String PROBE =
      "import sys, numpy, pytest, hypothesis; sys.exit(sys.version_info < (3, 10))";

  /** Tells pytest how to start a JVM, in a file that also serves when it is later run by hand. */
  @BeforeAll
  static void writeJavaCommand() throws IOException {
    Files.write(Path.of("target", "java-command.txt"), new ChildJvm().shortLived().command());
  }

  static List<String> pythons() {
    return List.of(System.getProperty("pythons").split(",", -1));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("pythons")
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void passesItsTests(String python, @TempDir Path reports) throws Exception {
    if (!IN_CI && !canRunTests(python)) {
      String reason = python + " is not Python 3.10 or later with NumPy, pytest and Hypothesis";
      System.err.println("SKIPPING the tests of the Python package: " + reason);
      assumeTrue(false, reason);
    }
    List<Process> shards = new ArrayList<>();
    try {
      for (int shard = 0; shard < SHARDS; shard++) {
        ProcessBuilder builder = new ProcessBuilder(python, "-B", "-m", "pytest", "-q");
        builder.command().addAll(filesOf(shard));
        builder.environment().remove("JAVA_TOOL_OPTIONS"); // Each JVM would announce them.
        builder.redirectErrorStream(true).redirectOutput(reports.resolve("" + shard).toFile());
        shards.add(builder.start());
      }
      for (Process pytest : shards) {
        pytest.waitFor();
      }
      assertThat(shards)
          .map(Process::exitValue)
          .as("the exit statuses of pytest, whose reports are above")
          .containsOnly(0);
    } finally {
      for (int shard = 0; shard < shards.size(); shard++) {
        shards.get(shard).descendants().forEach(ProcessHandle::destroyForcibly);
        shards.get(shard).destroyForcibly();
        System.out.write(Files.readAllBytes(reports.resolve("" + shard)));
      }
    }
  }

  private static List<String> filesOf(int shard) throws IOException {
    try (Stream<Path> files = Files.list(Path.of("tests"))) {
      List<String> tests =
          files
              .map(Path::toString)
              .filter(name -> name.matches("tests/test_.*\\.py"))
              .sorted()
              .toList();
      return IntStream.range(0, tests.size())
          .filter(index -> index % SHARDS == shard)
          .mapToObj(tests::get)
          .toList();
    }
  }

  private static boolean canRunTests(String python) throws InterruptedException {
    try {
      return new ProcessBuilder(python, "-B", "-c", PROBE).start().waitFor() == 0;
    } catch (IOException missing) {
      return false;
    }
  }
}
