package io.hurray4j.fuzz;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.hurray4j.fuzz.targets.Target;
import io.hurray4j.runtime.internal.linux.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives each target its starting corpus, everything that it once found, and fresh recipes. */
class ReplayTest {
  private static final Path ROOT = Path.of(System.getProperty("project.root"));

  static Stream<Arguments> findings() throws IOException {
    List<Arguments> findings = new ArrayList<>();
    for (Target target : Target.values()) {
      for (Path input : new Corpus(ROOT, ROOT).findings(target)) {
        findings.add(arguments(target, input.getFileName().toString(), Files.readAllBytes(input)));
      }
    }
    return findings.stream();
  }

  @ParameterizedTest(name = "{0} {1}", allowZeroInvocations = true)
  @MethodSource("findings")
  void aFindingStaysFixed(Target target, String name, byte[] input) {
    replay(target, List.of(input));
  }

  @ParameterizedTest
  @EnumSource
  void theSeedsBreakNoProperty(Target target) throws IOException {
    replay(target, Seeds.of(target, ROOT));
  }

  @ParameterizedTest
  @EnumSource
  void randomRecipesBreakNoProperty(Target target) {
    replay(target, Seeds.recipes(1, target == Target.EXCHANGE ? 200 : 500));
  }

  private static boolean hasPython() {
    String probe = "python3 -c 'import numpy, sys; sys.exit(sys.version_info < (3, 10))'";
    try {
      return Boolean.getBoolean("ci")
          || new ProcessBuilder("sh", "-c", probe).start().onExit().join().exitValue() == 0;
    } catch (IOException noShell) {
      return false;
    }
  }

  private static void replay(Target target, List<byte[]> inputs) {
    boolean sharesMemory = target == Target.ENVELOPE || target == Target.EXCHANGE;
    assumeTrue(!sharesMemory || Libc.IS_SUPPORTED, "shared memory needs Linux");
    assumeTrue(target != Target.PYTHON || hasPython(), "needs python3 3.10 or later, with NumPy");
    for (byte[] input : inputs) {
      Minimizer.failureOf(target::run, input)
          .ifPresent(failure -> fail("input " + HexFormat.of().formatHex(input), failure));
    }
  }
}
