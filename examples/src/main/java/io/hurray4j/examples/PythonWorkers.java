package io.hurray4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Python processes that serve the same methods, each one call at a time. A worker that dies or
 * hangs is replaced, and its call goes to another. Any thread may call.
 *
 * <p>A worker is given its socket's path, prints a line once it listens, and ends with its input.
 */
final class PythonWorkers implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final int ATTEMPTS = 3;

  private record Worker(Process process, TensorClient client) {}

  private final BlockingQueue<Worker> idle = new LinkedBlockingQueue<>();
  private final List<Process> processes = new CopyOnWriteArrayList<>();
  private final List<Thread> keepers = new ArrayList<>();
  private volatile boolean closed;

  /** Starts {@code count} workers in the background, with their sockets in {@code folder}. */
  PythonWorkers(List<String> command, Path folder, int count) {
    for (int i = 0; i < count; i++) {
      Path socket = folder.resolve("worker-" + i);
      keepers.add(Thread.ofPlatform().start(() -> keepRunning(command, socket)));
    }
  }

  /**
   * Calls a method, which must be safe to repeat. The caller closes the outputs.
   *
   * @param inputs makes the inputs in the memory that is shared with the chosen worker
   * @throws TransferException if the method raised, or the call was refused
   */
  NamedTensors call(String method, Function<Allocator, NamedTensors> inputs)
      throws IOException, InterruptedException {
    for (int attempt = 1; ; attempt++) {
      Worker worker = takeIdle();
      try (NamedTensors given = inputs.apply(worker.client().allocator())) {
        return worker.client().call(method, given, TIMEOUT).get();
      } catch (ExecutionException failure) {
        if (failure.getCause() instanceof TransferException refusal) {
          throw refusal;
        }
        worker.process().destroyForcibly().waitFor();
        if (attempt == ATTEMPTS) {
          throw new IOException(ATTEMPTS + " workers died or hung in this call", failure);
        }
      } finally {
        idle.add(worker);
      }
    }
  }

  private Worker takeIdle() throws IOException, InterruptedException {
    while (true) {
      Worker worker = idle.poll(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      if (worker == null) {
        throw new IOException("no worker was free for " + TIMEOUT.toSeconds() + " s");
      }
      if (worker.process().isAlive()) {
        return worker;
      }
    }
  }

  private void keepRunning(List<String> command, Path socket) {
    ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(command));
    builder.redirectError(ProcessBuilder.Redirect.INHERIT).command().add(socket.toString());
    while (!closed) {
      try {
        runOnce(builder, socket);
      } catch (IOException failure) {
        System.err.println(failure.getMessage());
      }
      try {
        Thread.sleep(closed ? 0 : 500); // A worker that cannot start must not be tried in a spin.
      } catch (InterruptedException closing) {
        return;
      }
    }
  }

  private void runOnce(ProcessBuilder builder, Path socket) throws IOException {
    Process process = builder.start();
    processes.add(process);
    try {
      if (process.inputReader(UTF_8).readLine() != null && !closed) {
        Address address = new Address.Unix(socket.toString());
        try (TensorClient client = TensorClient.connect(address, TransportOptions.defaults())) {
          System.out.println("worker " + process.pid() + " is ready");
          idle.add(new Worker(process, client));
          process.inputReader(UTF_8).lines().forEach(System.out::println);
        }
      }
    } finally {
      process.getOutputStream().close();
      process.onExit().join();
      processes.remove(process);
    }
  }

  /** Asks the workers to end, and waits for them. */
  @Override
  public void close() throws IOException {
    closed = true;
    for (Process process : processes) {
      process.getOutputStream().close();
    }
    try {
      for (Thread keeper : keepers) {
        keeper.join();
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
