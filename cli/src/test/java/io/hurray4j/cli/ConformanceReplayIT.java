package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The command that the report prints for a failure, given to a shell as it is. */
class ConformanceReplayIT {
  private static final String TESTEE =
      "# It's \\ two\tlines.\nwhile read -r a; do echo '{\"valid\":true}'; done";

  @Test
  void runsAsPrintedAndTakesShow() throws Exception {
    String check = "handle/device/ff:decode";
    ProcessBuilder command =
        new ProcessBuilder(
            "bin/hurray4j", "conformance", "--only", check, "--", "sh", "-c", TESTEE);
    String report = Run.toEnd(command.directory(Run.ROOT.toFile())).out();
    String replay = report.lines().toList().get(2);
    String both = replay + "\n" + replay.replace("conformance", "conformance --show");

    assertThat(Run.toEnd(command.command("bash", "-c", both)).out())
        .startsWith(report + "{\"id\":\"" + check);
  }
}
