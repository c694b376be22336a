package io.hurray4j.transport;

import io.hurray4j.codec.TensorDescriptor;
import java.util.List;
import java.util.Optional;

/**
 * Says that the peer accepted a tensor. Immutable. A later release may add components.
 *
 * @param descriptors one for each part, as it was sent; shared memory raises alignments to 4096
 * @param path how the bytes crossed
 * @param copyReason why they were copied, if they were
 */
public record Receipt(
    List<TensorDescriptor> descriptors, TransferPath path, Optional<String> copyReason) {
  public Receipt {
    descriptors = List.copyOf(descriptors);
  }

  /** Returns the tensor's descriptor as it was sent; of a composite, the head's. */
  public TensorDescriptor descriptor() {
    return descriptors.getFirst();
  }
}
