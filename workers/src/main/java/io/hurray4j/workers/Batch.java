package io.hurray4j.workers;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.NamedTensors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Calls that go to a worker as one; of a method that is not batched, a single call. The {@link
 * CallQueue} changes it while it waits, under the scheduler's lock.
 */
final class Batch implements AutoCloseable {
  /** What calls must have alike to share a batch. */
  record Key(String method, Map<String, RowFormat> inputs, Map<String, String> metadata) {}

  private final String method;
  private final @Nullable Key key;
  private final long maxRows;
  private final List<PendingCall> calls;
  private final @Nullable BatchInputs inputs;
  private long rows;
  private Map<String, String> sentMetadata = Map.of();

  /** A batch of calls that have one key, or of one call. */
  Batch(List<PendingCall> calls, Allocator allocator) {
    PendingCall first = calls.getFirst();
    Key shared = first.key();
    this.method = first.method();
    this.key = shared;
    this.maxRows = first.maxRows();
    this.calls = new ArrayList<>(calls);
    this.inputs = shared == null ? null : new BatchInputs(allocator, shared.inputs());
    for (PendingCall call : calls) {
      rows += call.rowCount();
    }
  }

  String method() {
    return method;
  }

  /** Returns the key, or null if no other call can join. */
  @Nullable Key key() {
    return key;
  }

  /** Returns the calls, oldest first. */
  List<PendingCall> calls() {
    return calls;
  }

  long rows() {
    return rows;
  }

  boolean hasRoomFor(long moreRows) {
    return key != null && moreRows <= maxRows - rows;
  }

  void add(PendingCall call) {
    calls.add(call);
    rows += call.rowCount();
  }

  void remove(PendingCall call) {
    calls.remove(call);
    rows -= call.rowCount();
  }

  /** Returns the latest deadline of its calls. */
  long deadline() {
    long latest = 0;
    for (PendingCall call : calls) {
      latest = Math.max(latest, call.deadline());
    }
    return latest;
  }

  /** Copies the rows of a snapshot of its calls, if there are several. It needs no lock. */
  void gatherAhead(List<PendingCall> soFar) {
    if (inputs != null && soFar.size() > 1) {
      inputs.gatherAhead(soFar, maxRows);
    }
  }

  /** Returns the inputs of several calls, joined. The caller closes them. */
  NamedTensors join(UnaryOperator<DeviceContext> contexts) {
    sentMetadata = TraceLinks.forBatch(calls, requireNonNull(key).metadata());
    return requireNonNull(inputs).join(calls, rows, sentMetadata, contexts);
  }

  /** Answers each of several calls with its rows. */
  void answer(BatchOutputs outputs, Map<String, String> metadata) {
    WakeupRelay relay = new WakeupRelay();
    try {
      long first = 0;
      for (PendingCall call : calls) {
        if (!call.isDone()) {
          call.result().wakeBy(relay);
          answer(call, outputs, first, metadata);
        }
        first += call.rowCount();
      }
    } finally {
      relay.start(Attempt.CPUS + 1);
    }
  }

  private void answer(
      PendingCall call, BatchOutputs outputs, long firstRow, Map<String, String> metadata) {
    try {
      Map<String, String> own =
          TraceLinks.forAnswer(call.inputs().metadata(), sentMetadata, metadata);
      call.succeed(outputs.cut(firstRow, call.rowCount(), own));
    } catch (RuntimeException noRoom) {
      call.fail(Failures.of(noRoom));
    }
  }

  /** Frees what was gathered ahead. The calls keep their inputs. */
  @Override
  public void close() {
    if (inputs != null) {
      inputs.close();
    }
  }
}
