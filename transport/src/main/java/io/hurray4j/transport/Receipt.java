package io.hurray4j.transport;

import io.hurray4j.codec.TensorDescriptor;
import java.util.Optional;

/**
 * Says that the peer accepted a tensor. Immutable.
 *
 * @param descriptor the descriptor as it was sent; shared memory raises its alignments to 4096
 * @param path how the bytes crossed
 * @param copyReason why shared memory was not used, if it was not
 */
public record Receipt(
    TensorDescriptor descriptor, TransferPath path, Optional<String> copyReason) {}
