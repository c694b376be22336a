package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkersIT {
  @TempDir Path folder;

  /** Answers each string with itself and the size of its batch. */
  static final class Worker {
    public static void main(String[] none) throws IOException {
      TensorService.Method count =
          call -> {
            String[] text = call.inputs().get("text").toStrings();
            System.out.println("counting");
            Arrays.setAll(text, i -> text[i] + " of " + text.length);
            return NamedTensors.of("text", Tensor.ofStrings(call.allocator(), text));
          };
      Address address = Address.parse(System.getenv("HURRAY4J_LISTEN"));
      TensorService service = TensorService.builder().method("count", count).build();
      TensorServer.listen(address, TransportOptions.defaults(), service).whenClosed().join();
    }
  }

  @Test
  void batchesTheCallsOfOtherProcessesAndLeavesNothingWhenStopped() throws Exception {
    ProcessBuilder command =
        Run.launcher(
            "256m",
            "workers",
            "--listen",
            "tcp://127.0.0.1:0",
            "--batch",
            "count=2",
            "--max-delay",
            "60000",
            "--");
    command.command().addAll(new ChildJvm().shortLived().builder(Worker.class.getName()).command());
    Path log = folder.resolve("log");
    List<ProcessHandle> family;
    try (Served served = Served.start(command, log);
        TensorClient client =
            TensorClient.connect(Address.parse(served.address()), TransportOptions.defaults())) {
      List<CompletableFuture<NamedTensors>> calls = new ArrayList<>();
      for (String text : List.of("a", "b")) {
        try (NamedTensors inputs =
            NamedTensors.of("text", Tensor.ofStrings(client.allocator(), text))) {
          calls.add(client.call("count", inputs));
        }
      }
      try (NamedTensors a = calls.get(0).join();
          NamedTensors b = calls.get(1).join()) {
        assertThat(a.get("text").toStrings()).containsExactly("a of 2");
        assertThat(b.get("text").toStrings()).containsExactly("b of 2");
      }
      served.awaitLogged(log, "worker 0 \\(process \\d+\\): counting");
      family = served.process().descendants().toList();
    }
    assertThat(family).isNotEmpty().noneMatch(ProcessHandle::isAlive);
  }

  @Test
  void aWorkerThatCannotStartFailsTheCommandWithItsErrors() throws Exception {
    Path log = folder.resolve("log");
    Process process =
        Run.launcher(
                "256m",
                "workers",
                "--listen",
                "unix:" + folder.resolve("s"),
                "--",
                "sh",
                "-c",
                "echo no weights >&2; exit 3")
            .redirectError(log.toFile())
            .start();
    assertThat(process.inputReader().lines()).isEmpty();
    assertThat(process.waitFor()).isOne();
    assertThat(Files.readString(log)).contains("no weights", "exited with code 3");
  }

  @ParameterizedTest
  @CsvSource({"--count,0", "--batch,embed", "--batch,embed=0", "--max-delay,-1", "--timeout,0"})
  void refusesAnOptionByName(String option, String value) {
    Run run = Run.of("workers", "--listen", "unix:s", option, value, "--", "true");
    assertThat(run.exitCode()).isEqualTo(2);
    assertThat(run.err()).contains(option);
  }
}
