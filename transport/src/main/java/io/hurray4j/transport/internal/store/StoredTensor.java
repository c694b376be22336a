package io.hurray4j.transport.internal.store;

import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.transport.internal.receive.Origin;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The value of one key: a tensor, or a composite's head and members. The store's lock guards it.
 */
final class StoredTensor {
  final String key;
  final Charge charge;

  /** The stored bytes of the connection that put it, or null if the application did. */
  final @Nullable AtomicLong account;

  /** Its parts, which repacking replaces with equal ones. */
  List<Tensor> parts;

  /** Its place in the order in which keys were first put. */
  long sequence;

  ChangeHistory history = ChangeHistory.NONE;

  /** Whether its key maps to it: not while it is being filled, nor after it has been replaced. */
  boolean isCurrent;

  /** Its buffers in the store's segments. The parts hold the references. */
  List<HostMemory> packed = List.of();

  /** The size of its other buffers in host memory. */
  long looseBytes;

  /** Takes over {@code parts}. */
  StoredTensor(String key, List<Tensor> parts, @Nullable Origin origin) {
    this.key = key;
    this.parts = parts;
    this.charge = Charge.of(key, parts);
    this.account = origin == null ? null : origin.storedBytes();
  }

  /**
   * Returns the buffers of {@code parts} that are ordinary or shared host memory, and not empty.
   */
  static List<Bytes> hostBuffers(List<Tensor> parts) {
    List<Bytes> found = new ArrayList<>(parts.size());
    for (Tensor part : parts) {
      for (Buffer buffer : part.buffers()) {
        if (buffer instanceof Bytes bytes
            && bytes.byteSize() > 0
            && bytes.handle().isPlainHostMemory()) {
          found.add(bytes);
        }
      }
    }
    return found;
  }
}
