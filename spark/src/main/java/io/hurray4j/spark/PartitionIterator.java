package io.hurray4j.spark;

import io.hurray4j.workers.WorkerPool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * A partition's rows with their outputs. The next batch is gathered and sent before the last is
 * waited for, so that the task and the worker run at once.
 */
final class PartitionIterator implements Iterator<InternalRow> {
  private static final int BATCHES_UNDER_WAY = 2;

  private final Job job;
  private final Iterator<InternalRow> partition;
  private final TaskContext task = TaskContext.get();
  private final Deque<RowBatch> underWay = new ArrayDeque<>();
  private Iterator<InternalRow> answered = Collections.emptyIterator();
  private List<InputColumn> columns;
  private @Nullable WorkerPool pool;

  PartitionIterator(Job job, Iterator<InternalRow> partition) {
    this.job = job;
    this.partition = partition;
    this.columns = job.inputs();
    // A task that fails, or has enough rows for a limit, leaves batches behind.
    TaskCompletionListener cleanUp = ended -> underWay.forEach(RowBatch::close);
    task.addTaskCompletionListener(cleanUp);
  }

  @Override
  public boolean hasNext() {
    return answered.hasNext() || !underWay.isEmpty() || partition.hasNext();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    if (!answered.hasNext()) {
      while (underWay.size() < BATCHES_UNDER_WAY && partition.hasNext()) {
        underWay.addLast(new RowBatch(job, partition));
        send(underWay.getLast());
      }
      try (RowBatch oldest = underWay.removeFirst()) {
        answered = oldest.await();
      } catch (InterruptedException killed) {
        Thread.currentThread().interrupt();
        throw new TaskKilledException("interrupted while it waited for a worker");
      }
    }
    return answered.next();
  }

  private void send(RowBatch batch) {
    InternalRow first = batch.firstComplete();
    if (first == null) {
      return;
    }
    if (pool == null) {
      columns = columns.stream().map(column -> column.shapedLike(first)).toList();
      try {
        pool = ExecutorPool.get(job.pool(), task);
      } catch (IOException failure) {
        throw new UncheckedIOException(failure.getMessage(), failure);
      }
    }
    batch.send(pool, columns);
  }
}
