package io.hurray4j.transport.internal.receive;

import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.transport.internal.wire.Refusal;

/** What a verb asks of a tensor that it receives, and wants to know of its progress. */
public interface Expectation {
  /** Takes any tensor. */
  Expectation ANY = new Expectation() {};

  /** Returns whether its bytes may be copied on the way. */
  default AccessPolicy policy() {
    return AccessPolicy.ALLOW_COPY;
  }

  /** Takes note of a valid part, or refuses it. */
  default void onPart(TensorDescriptor descriptor, long totalBytes, boolean isFirst)
      throws Refusal {}

  default void onProgress(long bytes) {}
}
