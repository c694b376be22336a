package io.hurray4j.cli.gpucheck;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The interpreter that runs the checks of the Python package. */
record Python(String program) {
  /** Returns whether it has all these modules. If not, the step is reported as skipped. */
  boolean hasOrSkips(String... modules) {
    for (String module : modules) {
      if (!canImport(module)) {
        System.out.println(Report.SKIPPED + program + " cannot import " + module);
        return false;
      }
    }
    return true;
  }

  /** Returns the command that runs a module of {@code hurray4j._checks}. */
  List<String> command(String check, Object... arguments) {
    List<String> command = new ArrayList<>(List.of(program, "-m", "hurray4j._checks." + check));
    for (Object argument : arguments) {
      command.add(argument.toString());
    }
    return command;
  }

  /** Runs a check to its end. What it prints goes in the report. */
  void run(String check, Object... arguments) throws IOException {
    int status = statusOf(command(check, arguments));
    Bench.require(status == 0, "Python ended with status " + status);
  }

  private boolean canImport(String module) {
    String probe = "import importlib.util as u, sys; sys.exit(not u.find_spec('" + module + "'))";
    try {
      return statusOf(List.of(program, "-c", probe)) == 0;
    } catch (IOException noSuchProgram) {
      return false;
    }
  }

  private static int statusOf(List<String> command) throws IOException {
    return new ProcessBuilder(command).inheritIO().start().onExit().join().exitValue();
  }
}
