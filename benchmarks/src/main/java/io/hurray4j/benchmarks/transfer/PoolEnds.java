package io.hurray4j.benchmarks.transfer;

import io.hurray4j.codec.Shape;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.workers.WorkerPool;
import io.hurray4j.workers.WorkerPoolBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Our calls to a pool of pool_ends.py. Each kind of load has a pool, which ends with this process.
 */
public final class PoolEnds implements Ends.Connecting {
  @Override
  public Ends.Driver connect(String cpus) {
    Map<String, Ends.Driver> drivers = new HashMap<>();
    return (load, count) -> {
      String key = load.kind() + " " + load.bytes();
      Ends.Driver driver = drivers.get(key);
      if (driver == null) {
        driver = driver(start(load, cpus));
        drivers.put(key, driver);
      }
      return driver.time(load, count);
    };
  }

  private static WorkerPool start(Load load, String cpus) throws IOException {
    Path benchmarks = Path.of(System.getProperty("project.root"), "benchmarks");
    WorkerPoolBuilder builder =
        WorkerPool.builder(
            "taskset",
            "--cpu-list",
            cpus,
            benchmarks + "/python",
            benchmarks + "/src/main/python/pool_ends.py");
    if (load.kind() == Load.Kind.CALL) {
      // The call's 1,024 numbers are its rows. It is checked for batching, and finds nobody to
      // join.
      return builder.batch("add", 64 * 1024).start();
    }
    if (load.bytes() == ModelCall.LIGHT_ROW_BYTES) {
      // The callers need more time than the model does, so they get the other CPUs.
      return builder.batch("rows", 64).environment("OMP_NUM_THREADS", "1").start();
    }
    // One worker runs while the callers of the other come back, and the delay keeps batches full.
    return builder.count(2).batch("rows", 32).maxDelay(Duration.ofMillis(6)).start();
  }

  private static Ends.Driver driver(WorkerPool pool) {
    return ModelCall.driver(
        (method, arrays, shape) -> {
          try (NamedTensors inputs = CallEnds.copy(pool.allocator(), arrays, Shape.of(shape));
              NamedTensors outputs = pool.call(method, inputs).join()) {
            return outputs.get("y").toFloatArray();
          }
        });
  }
}
