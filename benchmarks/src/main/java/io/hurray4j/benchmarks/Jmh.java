package io.hurray4j.benchmarks;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.OptionalDouble;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Times two JMH methods in turns, each in a fresh JVM every round. */
final class Jmh {
  private Jmh() {}

  static Samples compare(Class<?> type, String ours, String baseline, boolean quick)
      throws RunnerException {
    Samples samples = new Samples();
    for (int round = 0; round < (quick ? 2 : 5); round++) {
      RunResult result = run(type, ours, samples.ours);
      samples.allocatedBytes =
          OptionalDouble.of(
              requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm")).getScore());
      run(type, baseline, samples.baseline);
    }
    return samples;
  }

  private static RunResult run(Class<?> type, String method, List<Double> times)
      throws RunnerException {
    RunResult result =
        new Runner(
                new OptionsBuilder()
                    .include(Pattern.quote(type.getName() + "." + method) + "$")
                    .mode(Mode.AverageTime)
                    .timeUnit(TimeUnit.NANOSECONDS)
                    .forks(1)
                    .jvmArgsAppend(
                        "-Xms256m", "-XX:+AlwaysPreTouch") // Keeps page faults out of the times.
                    .warmupIterations(4)
                    .warmupTime(TimeValue.milliseconds(500))
                    .measurementIterations(4)
                    .measurementTime(TimeValue.milliseconds(500))
                    .addProfiler(GCProfiler.class)
                    .shouldFailOnError(true)
                    .verbosity(VerboseMode.SILENT)
                    .build())
            .runSingle();
    for (IterationResult iteration : result.getAggregatedResult().getIterationResults()) {
      times.add(iteration.getPrimaryResult().getScore());
    }
    return result;
  }
}
