package io.hurray4j.workers;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.CallObservation;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.CallTiming;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TransferException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One caller's call. Its result may be completed at any time by any thread. Its inputs stay open,
 * for a retry, until the scheduler closes it.
 */
final class PendingCall implements AutoCloseable {
  private final CallFuture result;
  private final String method;
  private final long madeAt = Alarm.now();
  private final Duration timeout;
  private final long maxRows;
  private final NamedTensors inputs;
  private final @Nullable CallObservation observation;
  private final Map<String, Rows> rows = new LinkedHashMap<>();
  private long byteSize;
  private boolean isOnDevice;
  private long rowCount = 1;
  private Batch.@Nullable Key key;
  private int workersLost;
  private volatile boolean closed;
  private volatile Attempt.@Nullable Run lastRun;

  /** The batch in which it is waiting, or null. Only the {@link CallQueue} uses it. */
  @Nullable Batch waitsIn;

  /** A call that shares {@code given}. If they cannot be batched as asked, it has failed. */
  PendingCall(
      PoolSettings settings,
      CallFuture result,
      String method,
      NamedTensors given,
      Duration timeout) {
    this.result = result;
    this.method = method;
    this.timeout = timeout;
    this.maxRows = settings.batchRows().getOrDefault(method, 0);
    try (NamedTensors.Builder shared = NamedTensors.builder()) {
      for (String name : given.names()) {
        List<Tensor> parts = given.parts(name);
        if (parts.size() == 1) {
          shared.add(name, share(parts.getFirst()));
        } else {
          shared.add(name, parts.stream().map(this::share).toList());
        }
      }
      CallObserver observer = settings.observer();
      Map<String, String> metadata =
          observer == null ? given.metadata() : new LinkedHashMap<>(given.metadata());
      this.observation =
          observer == null ? null : CallObservation.start(observer, method, metadata);
      metadata.forEach(
          (name, value) -> {
            shared.metadata(name, value);
            byteSize += name.length() + value.length();
          });
      this.inputs = shared.build();
    }
    try {
      if (isBatched()) {
        readRows();
      }
    } catch (TransferException | RuntimeException invalid) {
      fail(invalid);
    }
  }

  // A later write to host bytes copies them first, and one to a device's buffer would not.
  private Tensor share(Tensor tensor) {
    boolean hasDeviceBuffer = false;
    for (Buffer buffer : tensor.buffers()) {
      byteSize += buffer.byteSize();
      hasDeviceBuffer |= buffer instanceof DeviceBuffer;
    }
    isOnDevice |= hasDeviceBuffer;
    return hasDeviceBuffer ? BatchInputs.snapshot(tensor) : tensor.share();
  }

  private void readRows() throws TransferException {
    Map<String, RowFormat> formats = new LinkedHashMap<>();
    for (String name : inputs.names()) {
      Rows input = readRows(name);
      rows.put(name, input);
      rowCount = input.count();
      if (input.format() != null) {
        formats.put(name, input.format());
      }
    }
    if (rows.isEmpty()) {
      throw TransferException.of(
          Rule.INVALID_INPUT,
          Text.quote(method) + " is batched, so a call needs an input to give its rows");
    }
    if (formats.size() == rows.size() && rowCount > 0 && rowCount < maxRows) {
      key = new Batch.Key(method, formats, TraceLinks.withoutTrace(inputs.metadata()));
    }
  }

  private Rows readRows(String name) throws TransferException {
    Rows input;
    try {
      input = Rows.of(inputs.get(name));
    } catch (FormatException invalid) {
      throw Failures.invalidInput(name, ": " + invalid.getMessage());
    }
    if (input.count() < 0) {
      throw Failures.invalidInput(
          name, " has no first dimension, which " + Text.quote(method) + " is batched along");
    }
    if (!rows.isEmpty() && input.count() != rowCount) {
      String first = Text.quote(rows.keySet().iterator().next());
      throw Failures.invalidInput(
          name, " has " + input.count() + " rows, and " + first + " has " + rowCount);
    }
    return input;
  }

  CallFuture result() {
    return result;
  }

  String method() {
    return method;
  }

  NamedTensors inputs() {
    return inputs;
  }

  long byteSize() {
    return byteSize;
  }

  boolean isOnDevice() {
    return isOnDevice;
  }

  long madeAt() {
    return madeAt;
  }

  long deadline() {
    return Alarm.after(madeAt, timeout);
  }

  boolean isBatched() {
    return maxRows > 0;
  }

  /** Returns the most rows of a batch of its method. */
  long maxRows() {
    return maxRows;
  }

  /** Returns the rows of its inputs, or 1 if its method is not batched. */
  long rowCount() {
    return rowCount;
  }

  Rows rowsOf(String name) {
    return requireNonNull(rows.get(name));
  }

  /** Returns which calls it can be joined with, or null if it goes alone. */
  Batch.@Nullable Key key() {
    return key;
  }

  /** Counts a worker that ended while it ran this call alone, and returns how many have. */
  int countLostWorker() {
    return ++workersLost;
  }

  /** Records the latest attempt. The time before it counts as waiting. */
  void ran(Attempt.Run run) {
    lastRun = run;
  }

  @Nullable CallTiming timing() {
    Attempt.Run run = lastRun;
    return run == null
        ? null
        : new CallTiming(
            Duration.ofNanos(Math.max(0, run.startedAt() - madeAt)),
            Duration.ofNanos(run.endedAt() - run.startedAt()),
            Math.clamp(run.rows(), 1, Integer.MAX_VALUE));
  }

  boolean isDone() {
    return result.isDone();
  }

  /** Takes over the outputs. */
  void succeed(NamedTensors outputs) {
    report(null);
    if (!result.complete(outputs)) {
      outputs.close();
    }
  }

  void fail(Throwable failure) {
    report(failure);
    result.completeExceptionally(failure);
  }

  void timeOut() {
    fail(
        new TimeoutException(
            "the call of " + Text.quote(method) + " took over " + timeout.toMillis() + " ms"));
  }

  /** Tells the observer, which so hears of a call before its caller does. Only the first counts. */
  void report(@Nullable Throwable failure) {
    if (observation != null) {
      observation.end(failure, timing());
    }
  }

  boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
    inputs.close();
  }
}
