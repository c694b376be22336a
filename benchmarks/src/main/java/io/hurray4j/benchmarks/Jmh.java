package io.hurray4j.benchmarks;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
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
  private static final Duration ITERATION = Duration.ofMillis(100);

  // JMH uses sun.misc.Unsafe, which Netty would then use too, unlike in a user's process.
  private static final List<String> CHECKED =
      List.of("-Dsun.misc.unsafe.memory.access=allow", "-Dio.netty.noUnsafe=true");

  private Jmh() {}

  /**
   * Each method is given as {@code Class.method}, and each JVM runs it for {@code warmUp} first.
   */
  static List<Timing> compare(String ours, String baseline, Duration warmUp, Lab lab)
      throws RunnerException {
    Settings settings = lab.settings;
    List<String> ourFlags = Stream.concat(CHECKED.stream(), settings.ourFlags().stream()).toList();
    List<Double> ourTimes = new ArrayList<>();
    List<Double> baselineTimes = new ArrayList<>();
    double allocated = 0;
    for (int round = 0; round < settings.effort().forks; round++) {
      RunResult result = run(ours, ourFlags, warmUp, settings, ourTimes);
      allocated =
          Math.max(
              allocated,
              requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm")).getScore());
      if (lab.against == null) {
        run(baseline, Settings.UNCHECKED, warmUp, settings, baselineTimes);
      } else {
        run(ours, ourFlags, warmUp, lab.against.settings, baselineTimes);
      }
    }
    return List.of(
        Timing.of(ours, ourTimes).withAllocatedBytes(allocated),
        Timing.of(
            lab.against == null ? baseline : lab.against.settings.checkout().root().toString(),
            baselineTimes));
  }

  private static RunResult run(
      String method, List<String> flags, Duration warmUp, Settings settings, List<Double> times)
      throws RunnerException {
    Effort effort = settings.effort();
    // JMH gives its forks the class path that this property has.
    System.setProperty("java.class.path", settings.checkout().classPath());
    TimeValue iteration = TimeValue.milliseconds(effort.needed(ITERATION).toMillis());
    RunResult result =
        new Runner(
                new OptionsBuilder()
                    .include(Pattern.quote("." + method) + "$")
                    .mode(Mode.AverageTime)
                    .timeUnit(TimeUnit.NANOSECONDS)
                    .forks(1)
                    .jvmArgs(
                        Stream.concat(Settings.JVM.stream(), flags.stream()).toArray(String[]::new))
                    .warmupIterations(
                        effort == Effort.SMOKE ? 1 : (int) warmUp.dividedBy(ITERATION))
                    .warmupTime(iteration)
                    .measurementIterations(effort.iterations)
                    .measurementTime(iteration)
                    .addProfiler(GCProfiler.class)
                    .shouldFailOnError(true)
                    .verbosity(VerboseMode.SILENT)
                    .build())
            .runSingle();
    for (IterationResult each : result.getAggregatedResult().getIterationResults()) {
      times.add(each.getPrimaryResult().getScore());
    }
    return result;
  }
}
