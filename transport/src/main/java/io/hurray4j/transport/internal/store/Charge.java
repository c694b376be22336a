package io.hurray4j.transport.internal.store;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.Composites;
import java.util.List;

/** What tensors cost a store: bytes of buffers, bytes of keys and descriptors, heap, and keys. */
record Charge(long bytes, long metadataBytes, long heapBytes, long keys) {
  static final Charge NONE = new Charge(0, 0, 0, 0);

  // About the heap that the objects of a part and of a buffer take, and a descriptor for each byte.
  private static final int HEAP_PER_PART = 768;
  private static final int HEAP_PER_BUFFER = 256;
  private static final int HEAP_PER_DESCRIPTOR_BYTE = 4;

  static Charge of(String key, List<Tensor> parts) {
    long bytes = 0;
    long descriptorBytes = 0;
    long heapBytes = (long) Character.BYTES * key.length();
    for (Tensor part : parts) {
      bytes += Composites.payloadBytes(part.descriptor());
      descriptorBytes += part.descriptor().encodedLength();
      heapBytes += HEAP_PER_PART + (long) HEAP_PER_BUFFER * part.buffers().size();
    }
    heapBytes += HEAP_PER_DESCRIPTOR_BYTE * descriptorBytes;
    return new Charge(bytes, key.length() + descriptorBytes, heapBytes, 1);
  }

  Charge plus(Charge other) {
    return new Charge(
        bytes + other.bytes,
        metadataBytes + other.metadataBytes,
        heapBytes + other.heapBytes,
        keys + other.keys);
  }

  Charge negated() {
    return new Charge(-bytes, -metadataBytes, -heapBytes, -keys);
  }
}
