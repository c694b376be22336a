package io.hurray4j.workers;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TransferException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Cuts a batch's outputs into each call's rows. No cut holds a byte of another's rows, so it is
 * safe to send on. For one thread; it does not own the outputs.
 */
final class BatchOutputs {
  private record Output(String name, Rows rows, Map<Long, TensorDescriptor> descriptorsByRows) {}

  private final List<Output> outputs = new ArrayList<>();
  private final Allocator copies;

  /**
   * Checks that each output has the batch's rows.
   *
   * @param copies where to put the rows that have to be copied
   */
  BatchOutputs(String method, NamedTensors answer, long batchRows, Allocator copies)
      throws TransferException {
    this.copies = copies;
    for (String name : answer.names()) {
      Rows rows;
      try {
        rows = Rows.of(answer.get(name));
      } catch (FormatException invalid) {
        throw Failures.methodFailed(describe(method, name) + ": " + invalid.getMessage());
      }
      if (rows.count() != batchRows) {
        String found =
            rows.count() == Rows.NONE ? " is a scalar" : " has " + rows.count() + " rows";
        throw Failures.methodFailed(
            describe(method, name) + found + "; the batch has " + batchRows);
      }
      outputs.add(new Output(name, rows, new HashMap<>()));
    }
  }

  private static String describe(String method, String output) {
    return "the output " + Text.quote(output) + " of " + Text.quote(method);
  }

  boolean canBeCut() {
    return outputs.stream().allMatch(output -> output.rows.format() != null);
  }

  /** Returns these rows of each output. The caller closes them. */
  NamedTensors cut(long first, long count, Map<String, String> metadata) {
    try (NamedTensors.Builder cut = NamedTensors.builder()) {
      metadata.forEach(cut::metadata);
      for (Output output : outputs) {
        cut.add(output.name, cut(output, first, count));
      }
      return cut.build();
    }
  }

  private Tensor cut(Output output, long first, long count) {
    Rows rows = output.rows;
    RowFormat format = requireNonNull(rows.format());
    if (format.kind() != Tensor.Kind.NUMBERS) {
      List<?> strings = rows.strings().subList((int) first, (int) (first + count));
      return Rows.ofStrings(copies, format, strings);
    }
    // Hurray aligns every buffer to 64. One that began earlier would hold the row before.
    long start = rows.bitOffset(format, first);
    boolean inPlace =
        start % (BufferHandle.MIN_ALIGNMENT * Byte.SIZE) == 0 && format.bits(count) % 8 == 0;
    if (format.device() != null) {
      try (DeviceBuffer alias = rows.onDevice(format, first, count);
          DeviceBuffer own =
              inPlace ? alias.share() : Rows.allocate(alias.context(), format, count)) {
        if (!inPlace) {
          own.copyFrom(alias);
        }
        return Tensor.wrap(format.type(), format.shape(count), own.share());
      }
    }
    TensorDescriptor descriptor =
        output.descriptorsByRows.computeIfAbsent(
            count, key -> TensorDescriptor.builder(format.type(), format.shape(count)).build());
    if (inPlace) {
      Bytes slice = rows.tensor().bytes(0).slice(start / Byte.SIZE, format.bytes(count));
      return Tensor.wrap(descriptor, List.of(slice));
    }
    try (Bytes own =
        copies.allocateUninitialized(format.bytes(count), BufferHandle.MIN_ALIGNMENT)) {
      try (View target = own.write()) {
        rows.appendTo(target, 0, format, first, count);
      }
      return Tensor.wrap(descriptor, List.of(own.share()));
    }
  }
}
