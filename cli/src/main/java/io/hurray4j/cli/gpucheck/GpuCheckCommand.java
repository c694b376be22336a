package io.hurray4j.cli.gpucheck;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Device;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "gpu-check",
    description =
        "Checks the first NVIDIA GPU: the contract, sharing between processes, PyTorch and speed.",
    sortOptions = false,
    footer = "%nExample: hurray4j gpu-check --python .venv/bin/python")
public final class GpuCheckCommand implements Callable<Integer> {
  // However long the early steps take, the check ends in time, and each later one has its turn.
  private static final long TOTAL_SECONDS = 590;
  private static final long LEAST_SECONDS = 15;

  private final Terminal terminal;

  @Option(names = "--out", paramLabel = "FILE", description = "The report. Default: gpu-check.txt.")
  Path out = Path.of("gpu-check.txt");

  @Option(
      names = "--only",
      paramLabel = "STEP",
      split = ",",
      description = "Run only these of: ${COMPLETION-CANDIDATES}.")
  List<Step> only = new ArrayList<>();

  @Option(
      names = "--python",
      paramLabel = "PATH",
      description = "A Python with PyTorch. Default: python3.")
  String python = "python3";

  @Option(
      names = "--unified",
      description = "Also test managed memory, which can hang a shared GPU.")
  boolean unified;

  @Option(names = "--quick", description = "Use 4 MiB at most, time briefly, and judge no speed.")
  boolean quick;

  public GpuCheckCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Device gpu = Device.first(DeviceTag.CUDA);
    Report report = new Report(terminal, out, gpu);
    List<Step> steps = only.isEmpty() ? List.of(Step.values()) : only;
    long start = System.nanoTime();
    for (int i = 0; i < steps.size(); i++) {
      long spent = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
      long left = TOTAL_SECONDS - spent - LEAST_SECONDS * (steps.size() - 1 - i);
      run(steps.get(i), Math.clamp(left, LEAST_SECONDS, steps.get(i).timeoutSeconds), report);
    }
    report.addTargets(quick);
    return report.finish() ? 0 : CommandException.INVALID;
  }

  // A step that hangs or crashes takes only its own processes with it.
  private void run(Step step, long timeoutSeconds, Report report)
      throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("gpu-check");
    Path output = folder.resolve("output");
    Settings settings = new Settings(folder, python, unified, quick);
    long start = System.nanoTime();
    Process process =
        Peer.jvm()
            .builder(StepMain.class.getName(), settings.toArguments(step).toArray())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      boolean ended = process.waitFor(timeoutSeconds, TimeUnit.SECONDS);
      List<String> lines = new String(Files.readAllBytes(output), UTF_8).lines().toList();
      String failure =
          !ended
              ? "it did not end within " + timeoutSeconds + " s"
              : process.exitValue() != 0 ? "it ended with status " + process.exitValue() : null;
      report.add(step, (System.nanoTime() - start) / 1e9, lines, failure);
    } finally {
      List<ProcessHandle> started = process.descendants().toList();
      process.destroyForcibly();
      started.forEach(ProcessHandle::destroyForcibly);
      try (Stream<Path> files = Files.list(folder)) {
        files.forEach(file -> file.toFile().delete());
      }
      Files.delete(folder);
    }
  }
}
