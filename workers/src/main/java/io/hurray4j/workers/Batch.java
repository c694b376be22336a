package io.hurray4j.workers;

import static java.util.Objects.requireNonNull;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.NamedTensors;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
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
    this.calls = new CopyOnWriteArrayList<>(calls);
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

  /** Copies the rows that are here so far, if there is anything to join them with. */
  void gatherAhead() {
    if (inputs != null && calls.size() > 1) {
      inputs.gatherAhead(calls, maxRows);
    }
  }

  /** Returns the inputs of several calls, joined. The caller closes them. */
  NamedTensors join(UnaryOperator<DeviceContext> contexts) {
    sentMetadata = TraceLinks.forBatch(calls, requireNonNull(key).metadata());
    return requireNonNull(inputs).join(List.copyOf(calls), rows, sentMetadata, contexts);
  }

  /** Answers each of several calls with its rows. */
  void answer(BatchOutputs outputs, Map<String, String> metadata) {
    long first = 0;
    for (PendingCall call : calls) {
      try {
        if (!call.isDone()) {
          Map<String, String> own =
              TraceLinks.forAnswer(call.inputs().metadata(), sentMetadata, metadata);
          call.succeed(outputs.cut(first, call.rowCount(), own));
        }
      } catch (RuntimeException noRoom) {
        call.fail(Failures.of(noRoom));
      }
      first += call.rowCount();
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
