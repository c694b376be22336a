package io.hurray4j.spark;

import io.hurray4j.workers.WorkerPool;
import io.hurray4j.workers.WorkerPoolBuilder;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;

/**
 * A pool that an executor's tasks share. There is one for each kind of worker, and assigned GPU.
 */
final class ExecutorPool {
  /** A kind of worker. A count of 0 is left to the executor. */
  record Spec(List<String> command, Map<String, String> environment, int count, Duration timeout)
      implements Serializable {}

  private record Key(SparkEnv executor, Spec spec, @Nullable String gpus) {}

  private static final Duration CHECK_PERIOD = Duration.ofMillis(500);
  private static final Map<Key, ExecutorPool> POOLS = new HashMap<>();

  private @Nullable WorkerPool pool;

  private ExecutorPool() {}

  /** Returns the pool for a task. The first task starts it, and the others wait for that. */
  static WorkerPool get(Spec spec, TaskContext task) throws IOException {
    ResourceInformation gpus = task.resourcesJMap().get("gpu");
    Key key =
        new Key(SparkEnv.get(), spec, gpus == null ? null : String.join(",", gpus.addresses()));
    ExecutorPool holder;
    synchronized (POOLS) {
      holder = POOLS.computeIfAbsent(key, absent -> new ExecutorPool());
    }
    return holder.startOnce(key, task.cpus());
  }

  private synchronized WorkerPool startOnce(Key key, int taskCpus) throws IOException {
    if (pool == null) {
      WorkerPool started = startWithOwnClassLoader(builder(key, taskCpus));
      Thread.ofPlatform()
          .name("hurray4j-spark")
          .daemon()
          .start(() -> closeAfterExecutor(key, started));
      pool = started;
    }
    return pool;
  }

  // A pool's threads inherit the context class loader. Under a task's, Spark's default logging
  // drops what goes through System.Logger, and so all that the workers print.
  private static WorkerPool startWithOwnClassLoader(WorkerPoolBuilder builder) throws IOException {
    Thread task = Thread.currentThread();
    ClassLoader ofTask = task.getContextClassLoader();
    task.setContextClassLoader(ExecutorPool.class.getClassLoader());
    try {
      return builder.start();
    } finally {
      task.setContextClassLoader(ofTask);
    }
  }

  private static WorkerPoolBuilder builder(Key key, int taskCpus) {
    Spec spec = key.spec;
    int cores =
        key.executor
            .conf()
            .getInt("spark.executor.cores", Runtime.getRuntime().availableProcessors());
    int byDefault = key.gpus != null ? 1 : Math.max(1, cores / taskCpus);
    int count = spec.count > 0 ? spec.count : byDefault;
    WorkerPoolBuilder builder =
        WorkerPool.builder(spec.command)
            .count(count)
            .timeout(spec.timeout)
            .startTimeout(spec.timeout)
            .maxWaitingBytes(Long.MAX_VALUE); // A task has at most two batches under way.
    if (!key.executor.conf().get("spark.files", "").isEmpty()) {
      builder.directory(Path.of(SparkFiles.getRootDirectory()));
    }
    if (System.getenv("OMP_NUM_THREADS") == null) { // The machine's other cores are not ours.
      builder.environment(
          "OMP_NUM_THREADS",
          Integer.toString(key.gpus != null ? taskCpus : Math.max(1, cores / count)));
    }
    if (key.gpus != null) {
      builder.environment("CUDA_VISIBLE_DEVICES", key.gpus);
    }
    spec.environment.forEach(builder::environment);
    return builder;
  }

  // Workers end with their JVM anyway, but in local mode that outlives the executor. Spark tells
  // only plugins, which the user would have to configure.
  private static void closeAfterExecutor(Key key, WorkerPool pool) {
    while (key.executor.equals(SparkEnv.get())) {
      LockSupport.parkNanos(CHECK_PERIOD.toNanos());
    }
    synchronized (POOLS) {
      POOLS.remove(key);
    }
    pool.close();
  }
}
