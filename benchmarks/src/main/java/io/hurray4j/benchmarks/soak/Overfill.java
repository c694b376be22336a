package io.hurray4j.benchmarks.soak;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Asks a {@link SmallServer} for more than it has, in rounds. In each, writers fill its heap with
 * tiny tensors, and then its store with large ones while a {@link Crowd} takes its descriptors.
 * They fetch back all that was acknowledged, and delete it. A probe fetches throughout.
 */
final class Overfill {
  /** A run's size. In each round, each writer makes {@code steps} on a server that is full. */
  record Plan(int writers, int rounds, int steps) {
    static final Plan FULL = new Plan(12, 20, 500);
    static final Plan SHORT = new Plan(6, 2, 100);
  }

  /** How long the probe may wait before the server counts as not answering. */
  static final Duration LONGEST_SILENCE = Duration.ofSeconds(10);

  private interface Task {
    void run(Writer writer) throws Exception;
  }

  private final Plan plan;
  private final Random random;
  private final Map<String, Long> figures = new ConcurrentHashMap<>();
  private final Queue<String> failures = new ConcurrentLinkedQueue<>();
  private final List<Writer> writers = new ArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final TransportOptions options =
      TransportOptions.defaults().withEventLoops(Dialer.newLoop()).withPolling(true);

  Overfill(Plan plan, long seed) {
    this.plan = plan;
    this.random = new Random(seed);
    figures.put("seed", seed);
  }

  Map<String, Long> figures() {
    return new TreeMap<>(figures);
  }

  List<String> failures() {
    return List.copyOf(failures);
  }

  /** Runs, with its socket in {@code folder}. The server commits the {@code faults}. */
  void run(Path folder, List<String> faults) throws IOException, InterruptedException {
    long start = System.nanoTime();
    try (SmallServer server = new SmallServer(folder, faults)) {
      Map<String, Long> before = Map.of();
      for (int round = 0; round < plan.rounds; round++) {
        round(server);
        Map<String, Long> now = server.readUsage();
        before = round == 0 ? now : before; // The first round opens jars and starts threads.
        compare(before, now);
      }
      for (String kind : List.of("refused_bytes", "refused_keys", "refused_connections")) {
        if (!figures.containsKey(kind)) {
          failures.add("the server was never full: " + kind + " is 0");
        }
      }
      failures.addAll(server.troubles());
    } catch (ExecutionException | IOException failure) {
      failures.add(String.valueOf(failure.getMessage()));
    } finally {
      threads.shutdownNow();
      figures.put("seconds", Duration.ofNanos(System.nanoTime() - start).toSeconds());
    }
  }

  private void round(SmallServer server)
      throws IOException, ExecutionException, InterruptedException {
    Allocator dedicated = Allocator.shared("writers", 1L << 30);
    Writer probe = new Writer("probe/", server.unix(), options, dedicated, 0, this::count);
    probe.putOne();
    CompletableFuture<Void> over = new CompletableFuture<>();
    Future<?> probing = threads.submit(() -> keepProbing(probe, over));
    for (int i = 0; i < plan.writers; i++) {
      Address address = i % 3 == 2 ? server.tcp() : server.unix();
      writers.add(new Writer(i + "/", address, options, dedicated, random.nextLong(), this::count));
    }
    everyWriter(Writer::fillWithKeys);
    everyWriter(Writer::checkAll);
    everyWriter(writer -> writer.delete(0.05));
    try (Crowd crowd = new Crowd(server.unix(), probe.firstKey())) {
      count("refused_connections", crowd.refused());
      everyWriter(writer -> writer.churn(plan.steps, false));
    }
    everyWriter(writer -> writer.churn(plan.steps, true));
    everyWriter(Writer::checkAll);
    everyWriter(Writer::finish);
    writers.clear();
    over.complete(null);
    probing.get();
    probe.finish();
  }

  private boolean keepProbing(Writer probe, Future<?> over) throws Exception {
    while (!over.isDone()) {
      long start = System.nanoTime();
      probe.checkAll();
      long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
      figures.merge("longest_answer_millis", millis, Math::max);
      count("probes", 1);
      if (millis > LONGEST_SILENCE.toMillis()) {
        throw new IOException("the server answered nothing for " + millis + " ms");
      }
      Thread.sleep(20);
    }
    return true;
  }

  private void everyWriter(Task task) throws ExecutionException, InterruptedException {
    List<Callable<Writer>> tasks = new ArrayList<>();
    for (Writer writer : writers) {
      tasks.add(
          () -> {
            task.run(writer);
            return writer;
          });
    }
    for (Future<Writer> done : threads.invokeAll(tasks)) {
      done.get();
    }
  }

  private void count(String figure, long amount) {
    if (amount > 0) {
      figures.merge(figure, amount, Long::sum);
    }
  }

  private void compare(Map<String, Long> before, Map<String, Long> after) {
    after.forEach(
        (name, ended) -> {
          long began = before.getOrDefault(name, 0L);
          figures.put(name + "_before", began);
          figures.put(name + "_after", ended);
          if (ended > began + Usage.named(name).allowance()) {
            failures.add(name + " grew from " + began + " to " + ended);
          }
        });
  }
}
