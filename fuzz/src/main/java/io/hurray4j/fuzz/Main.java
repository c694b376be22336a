package io.hurray4j.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.fuzz.targets.Target;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command behind {@code fuzz/run}. */
@Command(
    name = "fuzz/run",
    description = "Runs a fuzz campaign for each target.",
    sortOptions = false,
    exitCodeOnExecutionException = 2,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {"0:Nothing was found", "1:There is a finding", "2:A campaign could not run"})
public final class Main implements Callable<Integer> {
  private static final String ROW = "%-12s %12s %10s %7s %7s  %s%n";

  @Parameters(
      paramLabel = "TARGET",
      description = "Any of ${COMPLETION-CANDIDATES}. By default, all.")
  private List<Target> targets = List.of(Target.values());

  @Option(names = "--list", description = "List the targets.")
  private boolean list;

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "The time for each target (default: ${DEFAULT-VALUE}).")
  private int seconds = 60;

  @Option(
      names = "--jobs",
      paramLabel = "N",
      description = "The campaigns to run at once (default: ${DEFAULT-VALUE}).")
  private int jobs = 1;

  @Option(
      names = "--corpus",
      paramLabel = "DIR",
      description = "Where inputs are kept from run to run (default: fuzz/corpus).")
  private @Nullable Path corpus;

  @Option(
      names = "--coverage",
      description =
          "Instead of fuzzing, replay the corpus and report the branches that it reaches.")
  private boolean coverage;

  @Option(
      names = "--replay",
      paramLabel = "FILE",
      description = "Instead of fuzzing, give this input to the target.")
  private @Nullable Path replay;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final Path root;
  private final PrintWriter out;

  private Main(Path root, PrintWriter out) {
    this.root = root;
    this.out = out;
  }

  public static void main(String[] args) {
    PrintWriter out = new PrintWriter(System.out, true, UTF_8);
    System.exit(run(Path.of(System.getProperty("project.root", "")), out, args));
  }

  static int run(Path root, PrintWriter out, String... args) {
    return new CommandLine(new Main(root, out))
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExecutionExceptionHandler(
            (failure, command, ignored) -> {
              command
                  .getErr()
                  .println(
                      "fuzz/run: "
                          + (failure instanceof ExecutionException ? failure.getCause() : failure));
              return 2;
            })
        .execute(args);
  }

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    Corpus inputs = new Corpus(root, corpus == null ? root.resolve("fuzz/corpus") : corpus);
    if (list) {
      targets.forEach(target -> out.printf("%-12s %s%n", target, target.subject()));
      return 0;
    } else if (replay != null) {
      return replay(replay);
    } else if (coverage) {
      new Coverage(inputs).report(targets, out);
      return 0;
    } else if (seconds < 1 || jobs < 1) {
      throw new IllegalArgumentException("--seconds and --jobs must be 1 or more");
    }
    return fuzz(inputs);
  }

  private int fuzz(Corpus inputs) throws IOException, InterruptedException, ExecutionException {
    out.printf(ROW, "target", "executions", "a second", "edges", "corpus", "result");
    ExecutorService pool = Executors.newFixedThreadPool(jobs);
    try {
      List<Future<Campaign.Result>> campaigns =
          targets.stream()
              .distinct()
              .map(target -> pool.submit(() -> new Campaign(target, inputs).run(seconds)))
              .toList();
      boolean found = false;
      for (Future<Campaign.Result> campaign : campaigns) {
        Campaign.Result result = campaign.get();
        print(result);
        found |= result.finding().isPresent();
      }
      return found ? 1 : 0;
    } finally {
      pool.shutdownNow();
    }
  }

  private void print(Campaign.Result result) throws IOException {
    out.printf(
        ROW,
        result.target(),
        result.executions(),
        result.perSecond(),
        result.edges(),
        result.inputs(),
        result.finding().isEmpty() ? "ok" : "FINDING");
    if (result.finding().isPresent()) {
      Path input = nearby(result.finding().get());
      out.printf("  %s%n  Input, %d bytes: %s%n", result.cause(), Files.size(input), input);
      out.printf(
          "  Replay: %s --replay %s %s%n",
          nearby(root.resolve("fuzz/run")), input, result.target());
    }
  }

  private int replay(Path file) throws IOException {
    if (targets.size() != 1) {
      throw new IllegalArgumentException("--replay needs one TARGET");
    }
    Optional<Throwable> failure =
        Minimizer.failureOf(targets.getFirst()::run, Files.readAllBytes(file));
    failure.ifPresentOrElse(thrown -> thrown.printStackTrace(out), () -> out.println("ok"));
    out.flush();
    return failure.isPresent() ? 1 : 0;
  }

  private static Path nearby(Path file) {
    Path here = Path.of("").toAbsolutePath();
    return file.startsWith(here) && !here.equals(file.getParent()) ? here.relativize(file) : file;
  }
}
