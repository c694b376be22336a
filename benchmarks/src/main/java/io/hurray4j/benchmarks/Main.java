package io.hurray4j.benchmarks;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Runs comparisons and prints one line for each. */
@Command(
    name = "benchmarks/run",
    sortOptions = false,
    description = "Times hurray4j beside its peers. Run it on an idle machine.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class Main implements Callable<Integer> {
  @Spec CommandSpec spec;

  @Option(names = "--quick", description = "Take fewer samples.")
  boolean quick;

  @Option(
      names = "--smoke",
      description = "Only show that each comparison runs and passes its checks.")
  boolean smoke;

  @Option(names = "--json", description = "Print one JSON object a line.")
  boolean json;

  @Option(
      names = "--placement",
      paramLabel = "WHERE",
      description = "The CPUs of each side's two processes: apart (the default), together or free.")
  Placement placement = Placement.APART;

  @Option(
      names = "--congestion",
      paramLabel = "NAME",
      description = "The TCP congestion control of every side. Default: reno.")
  String congestion = "reno";

  @Option(
      names = "--jvm",
      paramLabel = "FLAG",
      description = "A JVM flag for our side's processes, such as a profiler's. Repeatable.")
  List<String> ourFlags = new ArrayList<>();

  @Option(
      names = "--against",
      paramLabel = "FOLDER",
      description = "Time our side beside that of another checkout, in place of the peer.")
  @Nullable Path against;

  @Option(names = "--list", description = "Print the names, and run nothing.")
  boolean list;

  @Option(
      names = "--publish",
      paramLabel = "FILE",
      description = "Write the tables and the plot in docs/ from a --json output, and run nothing.")
  @Nullable Path results;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Parameters(
      paramLabel = "NAME",
      description = "A comparison, or the first words of several, such as sweep. Default: all.")
  List<String> names = List.of();

  private Main() {}

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Main()).setCaseInsensitiveEnumValuesAllowed(true).execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<Comparison> chosen = choose();
    if (list) {
      chosen.forEach(comparison -> System.out.println(comparison.name()));
      return 0;
    }
    return results != null ? publish(results) : run(chosen);
  }

  private List<Comparison> choose() {
    for (String name : names) {
      if (Comparisons.ALL.stream().noneMatch(comparison -> matches(name, comparison))) {
        throw new ParameterException(
            spec.commandLine(), "No comparison is named " + name + "; --list prints the names.");
      }
    }
    return Comparisons.ALL.stream()
        .filter(each -> names.isEmpty() || names.stream().anyMatch(name -> matches(name, each)))
        .toList();
  }

  private static boolean matches(String name, Comparison comparison) {
    boolean isWhole = Comparisons.ALL.stream().anyMatch(each -> each.name().equals(name));
    return isWhole ? comparison.name().equals(name) : comparison.name().startsWith(name + "-");
  }

  private static int publish(Path results) {
    try {
      Page.publish(results, Path.of(System.getProperty("project.root"), "docs"));
      return 0;
    } catch (IOException e) {
      System.err.println(
          "could not publish "
              + results
              + ": "
              + (e instanceof NoSuchFileException ? "no such file: " : "")
              + e.getMessage());
      return 1;
    }
  }

  /** A comparison that fails does not stop the others. */
  private int run(List<Comparison> chosen) throws IOException, InterruptedException {
    Effort effort = smoke ? Effort.SMOKE : quick ? Effort.QUICK : Effort.FULL;
    int status = 0;
    Settings settings = new Settings(effort, placement, congestion, ourFlags, Checkout.current());
    Checkout other = against == null ? null : new Checkout(against.toAbsolutePath());
    if (other != null) {
      other.prepare("run", "--list");
    }
    try (Lab lab = new Lab(settings, other)) {
      for (Comparison each : chosen) {
        Comparison comparison =
            other == null
                ? each
                : new Comparison(each.name(), Comparisons.NO_SLOWER, each.method());
        try {
          Measurement result =
              Measurement.of(comparison, comparison.method().measure(lab), lab.settings);
          System.out.println(json ? result.toJson() : result.toString());
        } catch (Exception e) {
          System.err.print(comparison.name() + " failed: ");
          e.printStackTrace();
          lab.reset();
          status = 1;
        }
      }
    }
    return status;
  }
}
