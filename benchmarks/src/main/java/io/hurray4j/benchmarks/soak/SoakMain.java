package io.hurray4j.benchmarks.soak;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The command line of {@code benchmarks/soak}. */
final class SoakMain {
  private static final String USAGE =
      """
      Usage: benchmarks/soak [--overfill] [--short] [--json] [--seed=N] [--fault=byte|leak]
      Makes a million handoffs on 200 connections, and kills 100 peer processes meanwhile. Exits with
      1 on a wrong byte or a hang, or if memory, descriptors or leases do not end where they began.
        --overfill     Instead, overfill a server that has 256 descriptors and 128 MiB of heap, and
                       fetch back every tensor that it acknowledged
        --short        10,000 handoffs, 40 connections and 4 kills; or 2 rounds of overfilling
        --json         Print one JSON object
        --seed=N       Make the same random choices as an earlier run
        --fault=KIND   Send one wrong byte, or never close one tensor, to see the run fail
      """;

  private SoakMain() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    boolean overfill = false;
    boolean isShort = false;
    boolean json = false;
    long seed = new Random().nextInt(Integer.MAX_VALUE);
    Consumer<Cargo> fault = ignored -> {};
    for (String arg : args) {
      switch (arg) {
        case "--overfill" -> overfill = true;
        case "--short" -> isShort = true;
        case "--json" -> json = true;
        case "--fault=byte" -> fault = fault.andThen(Cargo::corruptOne);
        case "--fault=leak" -> fault = fault.andThen(Cargo::leakOne);
        case String s when s.matches("--seed=\\d{1,18}") ->
            seed = Long.parseLong(s.substring("--seed=".length()));
        case "--help", "-h" -> {
          System.out.print(USAGE);
          return;
        }
        default -> {
          System.err.print("soak: cannot use the argument " + arg + "\n" + USAGE);
          System.exit(2);
        }
      }
    }
    Thread.setDefaultUncaughtExceptionHandler(
        (ignored, failure) -> {
          failure.printStackTrace();
          System.exit(1);
        });
    Path folder = Files.createTempDirectory("soak");
    if (overfill) {
      Overfill run = new Overfill(isShort ? Overfill.Plan.SHORT : Overfill.Plan.FULL, seed);
      run.run(folder, Stream.of(args).filter(arg -> arg.startsWith("--fault=")).toList());
      finish(run.figures(), run.failures(), json);
    } else {
      Soak soak = new Soak(isShort ? Soak.Plan.SHORT : Soak.Plan.FULL, seed);
      soak.run(folder, fault);
      finish(soak.figures(), soak.failures(), json);
    }
  }

  private static void finish(Map<String, Long> figures, List<String> failures, boolean json) {
    System.out.print(json ? json(figures, failures) : table(figures, failures));
    System.exit(failures.isEmpty() ? 0 : 1);
  }

  private static String table(Map<String, Long> figures, List<String> failures) {
    StringBuilder out = new StringBuilder();
    figures.forEach(
        (name, value) -> out.append(String.format(Locale.ROOT, "%-28s%14d%n", name, value)));
    failures.forEach(failure -> out.append("FAILED: ").append(failure).append('\n'));
    return out + (failures.isEmpty() ? "passed\n" : "");
  }

  private static String json(Map<String, Long> figures, List<String> failures) {
    StringBuilder out = new StringBuilder("{\"passed\":" + failures.isEmpty());
    figures.forEach((name, value) -> out.append(',').append(quote(name)).append(':').append(value));
    return failures.stream()
        .map(SoakMain::quote)
        .collect(Collectors.joining(",", out + ",\"failures\":[", "]}\n"));
  }

  private static String quote(String text) {
    return text.chars()
        .mapToObj(
            c ->
                c < ' ' || c > '~' || c == '"' || c == '\\'
                    ? "\\u" + HexFormat.of().toHexDigits((char) c)
                    : Character.toString(c))
        .collect(Collectors.joining("", "\"", "\""));
  }
}
