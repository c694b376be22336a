package io.hurray4j.cli.gpucheck;

import static java.nio.file.StandardOpenOption.APPEND;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Device;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Prints what each step found, and adds it to a file at once. */
final class Report {
  /** A step prints this and a reason if it could not be run in full. */
  static final String SKIPPED = "skipped: ";

  private static final Pattern FIGURE = Pattern.compile("(.+): ([0-9]+\\.[0-9]) us");

  private final Terminal terminal;
  private final Path file;
  private final Device gpu;
  private final Map<String, Double> figures = new HashMap<>();
  private int passed;
  private int failed;
  private int skipped;

  Report(Terminal terminal, Path file, Device gpu) throws IOException {
    this.terminal = terminal;
    this.file = file;
    this.gpu = gpu;
    try {
      Files.writeString(file, "");
    } catch (IOException e) {
      throw CommandException.usage("cannot write " + file + ": " + CommandException.reason(e), e);
    }
    print(
        String.format(
            Locale.ROOT,
            "%s, %d MiB, CUDA driver %s; Linux %s; Java %s",
            gpu.name(),
            gpu.memoryBytes() >> 20,
            DriverCalls.version(),
            System.getProperty("os.version"),
            Runtime.version()));
  }

  /** Returns the line by which a step gives a time. */
  static String figure(String name, double micros) {
    return String.format(Locale.ROOT, "%s: %.1f us", name, micros);
  }

  /** Adds a step, with all that its processes printed. */
  void add(Step step, double seconds, List<String> lines, @Nullable String failure)
      throws IOException {
    boolean skips = failure == null && lines.stream().anyMatch(line -> line.startsWith(SKIPPED));
    print(
        String.format(
            Locale.ROOT,
            "%-8s %-8s %5.1f s  %s",
            count(failure == null, skips),
            step,
            seconds,
            step.subject));
    for (String line : lines) {
      Matcher figure = FIGURE.matcher(line);
      if (figure.matches() && failure == null && !skips) {
        figures.put(figure.group(1), Double.valueOf(figure.group(2)));
      }
      print("    " + line);
    }
    if (failure != null) {
      print("    " + failure);
    }
  }

  /** Adds each target whose figures were measured. They are set for an H100 or an H200. */
  void addTargets(boolean quick) throws IOException {
    boolean judged = !quick && gpu.name().matches(".*\\bH[12]00\\b.*");
    for (Targets.Outcome target : Targets.of(figures)) {
      print(
          String.format(
              Locale.ROOT,
              "%-8s target   %s",
              judged ? count(target.isMet(), false) : "unjudged",
              target));
    }
  }

  private String count(boolean passes, boolean skips) {
    skipped += skips ? 1 : 0;
    passed += passes && !skips ? 1 : 0;
    failed += passes ? 0 : 1;
    return skips ? "skipped" : passes ? "passed" : "FAILED";
  }

  /** Returns whether nothing failed. */
  boolean finish() throws IOException {
    print(passed + " passed, " + failed + " failed, " + skipped + " skipped");
    terminal.println("The report is in " + Text.escape(file.toString()));
    return failed == 0;
  }

  private void print(String line) throws IOException {
    String plain = Text.escape(line.replace("\t", "  "));
    Files.writeString(file, plain + "\n", APPEND);
    terminal.println(plain);
    terminal.out().flush();
  }
}
