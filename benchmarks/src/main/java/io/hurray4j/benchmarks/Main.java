package io.hurray4j.benchmarks;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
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
    description = "Times hurray4j beside its peers. Run it on an idle machine.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class Main implements Callable<Integer> {
  private static final List<Comparison> ALL =
      List.of(
          new Comparison(
              "handle-check-vs-loads",
              0.22,
              quick ->
                  Jmh.compare(HandleBenchmarks.class, "checkInPlace", "uncheckedLoads", quick)),
          new Comparison(
              "handle-decode-vs-protobuf",
              10,
              quick -> Jmh.compare(HandleBenchmarks.class, "decode", "parseProtobuf", quick)),
          new Comparison(
              "handoff-64m-vs-4k", 0.8, quick -> Handoffs.compareSizes(64 << 20, 4 << 10, quick)),
          // Ten times the tensors may cost twelve times as much.
          new Comparison("validate-file-100k-vs-10k", 10 / 12.0, Scaling::files),
          new Comparison("validate-partition-100k-vs-10k", 10 / 12.0, Scaling::partitions));

  @Spec CommandSpec spec;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(names = "--quick", description = "Take fewer samples.")
  boolean quick;

  @Option(names = "--json", description = "Print one JSON object a line.")
  boolean json;

  @Parameters(paramLabel = "NAME", description = "The comparisons to run. Default: all.")
  List<String> names = List.of();

  private Main() {}

  public static void main(String[] args) {
    System.exit(new CommandLine(new Main()).execute(args));
  }

  @Override
  public Integer call() throws Exception {
    List<String> known = ALL.stream().map(Comparison::name).toList();
    if (!known.containsAll(names)) {
      throw new ParameterException(spec.commandLine(), "The comparisons are " + known);
    }
    for (Comparison comparison : ALL) {
      if (names.isEmpty() || names.contains(comparison.name())) {
        Samples samples = comparison.method().measure(quick);
        System.out.println(json ? asJson(comparison, samples) : asText(comparison, samples));
      }
    }
    return 0;
  }

  private static String asJson(Comparison comparison, Samples samples) {
    return format(
            "{\"name\":\"%s\",\"ours\":%.4f,\"baseline\":%.4f,\"unit\":\"ns/op\",\"speedup\":%.4f,\"target\":%.2f,"
                + "\"ours_range\":[%s],\"baseline_range\":[%s]",
            comparison.name(),
            Samples.median(samples.ours),
            Samples.median(samples.baseline),
            samples.speedup(),
            comparison.target(),
            range("%.4f,%.4f", samples.ours),
            range("%.4f,%.4f", samples.baseline))
        + allocation(",\"allocated_bytes\":%.2f", samples)
        + "}";
  }

  private static String asText(Comparison comparison, Samples samples) {
    return format(
            "%-31s ours %.2f ns (%s), baseline %.2f ns (%s), speedup %.2f, target %.2f %s",
            comparison.name(),
            Samples.median(samples.ours),
            range("%.2f to %.2f", samples.ours),
            Samples.median(samples.baseline),
            range("%.2f to %.2f", samples.baseline),
            samples.speedup(),
            comparison.target(),
            samples.speedup() >= comparison.target() ? "met" : "MISSED")
        + allocation(", %.2f bytes allocated", samples);
  }

  private static String range(String pattern, List<Double> samples) {
    return format(pattern, Collections.min(samples), Collections.max(samples));
  }

  private static String allocation(String pattern, Samples samples) {
    return samples.allocatedBytes.isPresent()
        ? format(pattern, samples.allocatedBytes.getAsDouble())
        : "";
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
