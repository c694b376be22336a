package io.hurray4j.python;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.childjvm.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs pytest with each interpreter of {@code -Dpythons}, and prints what it skipped. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the Python package needs Linux")
class PytestTest {
  private static final boolean IN_CI = System.getProperty("ci") != null;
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
  void passesItsTests(String python) throws Exception {
    if (!IN_CI && !canRunTests(python)) {
      String reason = python + " is not Python 3.10 or later with NumPy, pytest and Hypothesis";
      System.err.println("SKIPPING the tests of the Python package: " + reason);
      assumeTrue(false, reason);
    }
    ProcessBuilder builder = new ProcessBuilder(python, "-B", "-m", "pytest", "-q");
    builder.environment().remove("JAVA_TOOL_OPTIONS"); // Each JVM would announce them.
    Process pytest = builder.redirectErrorStream(true).start();
    try {
      CompletableFuture<Void> printed =
          CompletableFuture.runAsync(
              () -> pytest.inputReader(UTF_8).lines().forEach(System.out::println));
      int status = pytest.waitFor();
      printed.get();
      assertThat(status).as("the exit status of pytest, whose report is above").isZero();
    } finally {
      pytest.descendants().forEach(ProcessHandle::destroyForcibly);
      pytest.destroyForcibly();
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
