package io.hurray4j.spark;

import static java.util.Objects.requireNonNull;

import io.hurray4j.transport.CallOutcome;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.workers.WorkerPool;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.IntFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** Consecutive rows of a partition, and the call that they are in. For the task's thread. */
final class RowBatch implements AutoCloseable {
  private static final long MAX_BYTES = 32 << 20;
  private static final int ATTEMPTS = 3;

  private record Call(
      WorkerPool pool, NamedTensors inputs, CompletableFuture<NamedTensors> answer) {}

  private final Job job;
  private final List<InternalRow> rows = new ArrayList<>();
  private final BitSet withNull = new BitSet();
  private final List<InternalRow> complete = new ArrayList<>();
  private @Nullable Call call;

  /** Takes the next rows of a partition. */
  RowBatch(Job job, Iterator<InternalRow> partition) {
    this.job = job;
    long bytes = 0;
    while (rows.size() < job.batchRows() && bytes < MAX_BYTES && partition.hasNext()) {
      InternalRow row = partition.next().copy(); // Spark reuses the one that it gives.
      bytes += row instanceof UnsafeRow packed ? packed.getSizeInBytes() : 0;
      if (hasNull(row)) {
        withNull.set(rows.size());
      } else {
        complete.add(row);
      }
      rows.add(row);
    }
  }

  private boolean hasNull(InternalRow row) {
    for (InputColumn input : job.inputs()) {
      if (input.hasNull(row)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the first row that has no null, and so is to be sent; or null. */
  @Nullable InternalRow firstComplete() {
    return complete.isEmpty() ? null : complete.getFirst();
  }

  void send(WorkerPool pool, List<InputColumn> columns) {
    try (NamedTensors.Builder inputs = NamedTensors.builder()) {
      for (InputColumn column : columns) {
        inputs.add(column.name(), column.toTensor(complete, pool.allocator()));
      }
      send(pool, inputs.build());
    }
  }

  private void send(WorkerPool pool, NamedTensors inputs) {
    call = new Call(pool, inputs, pool.call(job.method(), inputs));
  }

  /** Waits for the answer, and returns the rows with their outputs. */
  Iterator<InternalRow> await() throws InterruptedException {
    List<IntFunction<Object>> columns = new ArrayList<>();
    if (call != null) {
      NamedTensors outputs = answer();
      job.outputs().forEach(column -> columns.add(read(column, outputs)));
    }
    List<InternalRow> joined = new ArrayList<>(rows.size());
    for (int index = 0, sent = 0; index < rows.size(); index++) {
      Object[] values = new Object[job.outputs().size()];
      if (!withNull.get(index)) {
        for (int i = 0; i < values.length; i++) {
          values[i] = columns.get(i).apply(sent);
        }
        sent++;
      }
      joined.add(new JoinedRow(rows.get(index), new GenericInternalRow(values)));
    }
    return joined.iterator();
  }

  // A worker's death costs this batch again, and not the whole task.
  private NamedTensors answer() throws InterruptedException {
    for (int attempt = 1; ; attempt++) {
      Call latest = requireNonNull(call);
      try {
        return latest.answer.get();
      } catch (ExecutionException failure) {
        Throwable cause = requireNonNull(failure.getCause());
        if (CallOutcome.of(cause) != CallOutcome.DISCONNECTED || attempt == ATTEMPTS) {
          List<String> columns = job.inputs().stream().map(InputColumn::name).toList();
          throw new IllegalStateException(
              "'%s' failed on the columns %s: %s"
                  .formatted(job.method(), columns, cause.getMessage()),
              cause);
        }
        send(latest.pool, latest.inputs);
      }
    }
  }

  private IntFunction<Object> read(OutputColumn column, NamedTensors outputs) {
    try {
      return column.read(outputs.get(column.name()), complete.size());
    } catch (RuntimeException unfit) {
      throw new IllegalStateException(
          "the output '%s' of '%s': %s".formatted(column.name(), job.method(), unfit.getMessage()),
          unfit);
    }
  }

  /** Gives up the call, and frees its tensors. */
  @Override
  public void close() {
    if (call != null) {
      call.inputs.close();
      if (!call.answer.cancel(false) && !call.answer.isCompletedExceptionally()) {
        call.answer.join().close();
      }
    }
  }
}
