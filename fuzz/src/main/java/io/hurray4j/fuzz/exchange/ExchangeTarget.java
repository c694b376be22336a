package io.hurray4j.fuzz.exchange;

import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.DeviceContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs one exchange, and checks that the process holds no more afterwards than before. */
public final class ExchangeTarget {
  private ExchangeTarget() {}

  /** Reads every input as a recipe. */
  public static void run(byte[] input) {
    Oracle oracle = new Oracle();
    LogWatch logs = LogWatch.start(oracle);
    try {
      SteppedLoop.drive(loop -> oracle.guard(() -> run(input, oracle, new Loopback(loop))));
    } finally {
      logs.close();
    }
    oracle.throwFinding();
  }

  private static void run(byte[] input, Oracle oracle, Loopback loopback) {
    List<Long> budgets = Shortage.spent();
    long gpuBytes = gpuBytesInUse();
    long segments = openSegments();
    Exchange exchange;
    try {
      exchange = new Exchange(new Stage(new Recipe(input), oracle), loopback);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    oracle.guard(exchange::run);
    oracle.guard(exchange::finish);
    exchange.await("the process's budgets are refunded", () -> Shortage.spent().equals(budgets));
    exchange.await("no GPU memory is left", () -> gpuBytesInUse() <= gpuBytes);
    exchange.await("no file descriptor is left", () -> openSegments() <= segments);
    exchange.stop();
  }

  // The peer's segments that we hold count here too.
  private static long gpuBytesInUse() {
    Homes.GPU.ifPresent(DeviceContext::synchronize);
    Homes.GPU.ifPresent(DeviceContext::trim);
    return Homes.GPU.map(DeviceContext::reservedBytes).orElse(0L);
  }

  /** Returns how many of this process's file descriptors are shared segments. */
  public static long openSegments() {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return descriptors.filter(ExchangeTarget::isSegment).count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isSegment(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString().startsWith("/memfd:hurray4j");
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }
}
