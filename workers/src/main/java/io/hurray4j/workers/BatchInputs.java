package io.hurray4j.workers;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.NamedTensors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;

/**
 * Joins the inputs of a batch's calls. Large rows can be gathered while the batch waits, so that a
 * worker that comes free does not wait for the copy. Usable from any thread.
 */
final class BatchInputs implements AutoCloseable {
  private final Allocator allocator;
  private final Map<String, RowFormat> formats;
  private final ReentrantLock lock = new ReentrantLock();
  // Of the inputs that are numbers in host memory. They hold the rows of the gathered calls.
  private final Map<String, Bytes> buffers = new HashMap<>();
  private final List<PendingCall> gathered = new ArrayList<>();
  private long gatheredRows;
  private boolean closed;

  BatchInputs(Allocator allocator, Map<String, RowFormat> formats) {
    this.allocator = allocator;
    this.formats = formats;
  }

  /** Copies the rows that have come since the last time, unless another thread is doing so. */
  void gatherAhead(List<PendingCall> calls, long maxRows) {
    if (!lock.tryLock()) {
      return;
    }
    try {
      if (!closed) {
        gather(calls, maxRows);
      }
    } catch (RuntimeException noRoomOrCallGone) {
      close(); // The join starts afresh, and reports a failure that lasts.
    } finally {
      lock.unlock();
    }
  }

  private void gather(List<PendingCall> calls, long maxRows) {
    if (calls.size() < gathered.size() || !calls.subList(0, gathered.size()).equals(gathered)) {
      gathered.clear(); // A call has left, and the rows after it have to move up.
      gatheredRows = 0;
    }
    List<PendingCall> fresh = calls.subList(gathered.size(), calls.size());
    formats.forEach(
        (name, format) -> {
          if (format.isHostNumbers()) {
            Bytes buffer = buffers.computeIfAbsent(name, key -> allocate(format.bytes(maxRows)));
            append(fresh, name, format, buffer);
          }
        });
    for (PendingCall call : fresh) {
      gathered.add(call);
      gatheredRows += call.rowCount();
    }
  }

  private void append(List<PendingCall> calls, String name, RowFormat format, Bytes buffer) {
    try (View target = buffer.write()) {
      long rows = gatheredRows;
      for (PendingCall call : calls) {
        call.rowsOf(name).appendTo(target, rows, format, 0, call.rowCount());
        rows += call.rowCount();
      }
    }
  }

  private Bytes allocate(long byteSize) {
    return allocator.allocateUninitialized(byteSize, BufferHandle.MIN_ALIGNMENT);
  }

  /**
   * Returns the joined inputs, which the caller closes, and closes this.
   *
   * @param contexts gives the context to join in, for rows in another
   */
  NamedTensors join(
      List<PendingCall> calls,
      long rows,
      Map<String, String> metadata,
      UnaryOperator<DeviceContext> contexts) {
    lock.lock();
    try (NamedTensors.Builder joined = NamedTensors.builder()) {
      gather(calls, rows);
      metadata.forEach(joined::metadata);
      formats.forEach(
          (name, format) -> {
            if (format.isHostNumbers()) {
              Bytes used = requireNonNull(buffers.get(name)).slice(0, format.bytes(rows));
              joined.add(name, Tensor.wrap(format.type(), format.shape(rows), used));
              return;
            }
            List<Rows> parts = calls.stream().map(call -> call.rowsOf(name)).toList();
            joined.add(
                name,
                format.device() == null
                    ? joinStrings(parts, format)
                    : joinOnDevice(parts, format, rows, contexts));
          });
      return joined.build();
    } finally {
      close();
      lock.unlock();
    }
  }

  private Tensor joinStrings(List<Rows> parts, RowFormat format) {
    List<Object> strings = new ArrayList<>();
    parts.forEach(part -> strings.addAll(part.strings()));
    return Rows.ofStrings(allocator, format, strings);
  }

  /** Returns a tensor with copies of the buffers that are on a device, in their streams' order. */
  static Tensor snapshot(Tensor tensor) {
    List<Buffer> buffers = new ArrayList<>();
    try {
      for (Buffer buffer : tensor.buffers()) {
        if (buffer instanceof DeviceBuffer from) {
          long alignment = Math.max(from.handle().alignment(), BufferHandle.MIN_ALIGNMENT);
          DeviceBuffer copy =
              from.context()
                  .allocateUninitialized(
                      from.elementType(), from.length(), from.memoryClass(), alignment);
          buffers.add(copy);
          copy.copyFrom(from);
        } else {
          buffers.add(((Bytes) buffer).share());
        }
      }
      return Tensor.wrap(tensor.descriptor(), buffers);
    } catch (RuntimeException | Error failure) {
      buffers.forEach(Buffer::close);
      throw failure;
    }
  }

  private static Tensor joinOnDevice(
      List<Rows> parts, RowFormat format, long rows, UnaryOperator<DeviceContext> contexts) {
    DeviceContext context = contexts.apply(parts.getFirst().tensor().deviceBuffer(0).context());
    try (DeviceBuffer joined = Rows.allocate(context, format, rows)) {
      long at = 0;
      for (Rows part : parts) {
        try (DeviceBuffer from = part.onDevice(format, 0, part.count());
            DeviceBuffer to = joined.subBuffer(format.type(), at, from.length())) {
          to.copyFrom(from);
          at += from.length();
        }
      }
      return Tensor.wrap(format.type(), format.shape(rows), joined.share());
    }
  }

  /**
   * Returns one call's inputs, with each dense tensor that is on a device copied to its context.
   */
  static NamedTensors moveToContexts(NamedTensors inputs, UnaryOperator<DeviceContext> contexts) {
    try (NamedTensors.Builder moved = NamedTensors.builder()) {
      inputs.metadata().forEach(moved::metadata);
      for (String name : inputs.names()) {
        Tensor tensor = inputs.get(name);
        RowFormat format = RowFormat.of(tensor);
        if (format == null || format.device() == null) {
          moved.add(name, inputs.parts(name).stream().map(Tensor::share).toList());
        } else {
          Rows rows = Rows.of(tensor);
          moved.add(name, joinOnDevice(List.of(rows), format, rows.count(), contexts));
        }
      }
      return moved.build();
    }
  }

  @Override
  public void close() {
    lock.lock();
    try {
      closed = true;
      buffers.values().forEach(Bytes::close);
      buffers.clear();
      gathered.clear();
      gatheredRows = 0;
    } finally {
      lock.unlock();
    }
  }
}
