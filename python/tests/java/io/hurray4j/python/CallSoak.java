package io.hurray4j.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransportOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * The JVM of test_soak.py, which calls the workers at the addresses that it is given. It answers
 * each line of its input with one line. A wrong value, a refusal or a hang ends it.
 */
public final class CallSoak {
  private static final int THREADS = 4;
  private static final int[] SIZES = {0, 1, 1000, 1024, 5000, 70_000};

  private final List<TensorClient> clients = new ArrayList<>();
  private final AtomicInteger lost = new AtomicInteger();

  public static void main(String[] addresses) throws Exception {
    CallSoak soak = new CallSoak();
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      System.out.println(
          switch (line) {
            case "connect" -> soak.connect(addresses);
            case "close" -> soak.close();
            case "leases" -> Counters.ofProcess().liveLeases();
            case "heap" -> usedHeap();
            default -> soak.run(Integer.parseInt(line));
          });
    }
  }

  private long connect(String[] addresses) throws IOException {
    TransportOptions options = TransportOptions.defaults().withReconnecting(true);
    for (String address : addresses) {
      clients.add(TensorClient.connect(Address.parse(address), options));
    }
    return clients.size();
  }

  private long close() {
    clients.forEach(TensorClient::close);
    clients.clear();
    return 0;
  }

  private static long usedHeap() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  /** Goes on until this many calls have been answered, and returns how many others were lost. */
  private long run(int calls) throws InterruptedException, ExecutionException {
    lost.set(0);
    List<Callable<Integer>> callers =
        IntStream.range(0, THREADS)
            .<Callable<Integer>>mapToObj(n -> () -> callMany(new Random(n), calls / THREADS))
            .toList();
    try (ExecutorService threads = Executors.newFixedThreadPool(THREADS)) {
      for (Future<Integer> caller : threads.invokeAll(callers)) {
        caller.get();
      }
    }
    return lost.get();
  }

  private int callMany(Random random, int calls) throws Exception {
    for (int answered = 0; answered < calls; ) {
      try {
        call(clients.get(random.nextInt(clients.size())), random);
        answered++;
      } catch (ExecutionException failure) {
        if (!(failure.getCause() instanceof IOException)
            || failure.getCause() instanceof TransferException) {
          throw failure;
        }
        lost.incrementAndGet();
        Thread.sleep(1); // Leaves the processor to the worker that is starting.
      }
    }
    return calls;
  }

  private static void call(TensorClient client, Random random) throws Exception {
    int first = random.nextInt(1 << 20);
    int[] addend = {random.nextInt(1 << 20)};
    int[] x = IntStream.range(first, first + SIZES[random.nextInt(SIZES.length)]).toArray();
    try (NamedTensors inputs =
            NamedTensors.of(
                "x", Tensor.copyOf(client.allocator(), x, Shape.of(x.length)),
                "addend", Tensor.copyOf(client.allocator(), addend, Shape.of()));
        NamedTensors outputs = client.call("add", inputs).get(60, TimeUnit.SECONDS)) {
      int[] expected = Arrays.stream(x).map(value -> value + addend[0]).toArray();
      if (!Arrays.equals(outputs.get("sum").toIntArray(), expected)
          || !Arrays.equals(inputs.get("x").toIntArray(), x)) {
        throw new AssertionError("a wrong value, in a call with " + x.length + " elements");
      }
    }
  }
}
