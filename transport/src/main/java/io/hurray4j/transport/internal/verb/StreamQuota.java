package io.hurray4j.transport.internal.verb;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.transport.internal.wire.Refusal;

/** Limits the streams that a peer may have open for one verb, and their keys and descriptors. */
final class StreamQuota {
  private final Limits limits;
  private int streams;
  private long headerBytes;

  StreamQuota(Limits limits) {
    this.limits = limits;
  }

  void open(Stream stream) throws Refusal {
    if (streams >= limits.maxOpenStreams()) {
      throw Refusal.busy(streams + " streams are open, which is the limit");
    }
    streams++;
    stream.countedBy = this;
  }

  /** Counts a key or a descriptor, here and against the heap, until {@code stream} closes. */
  void addHeader(Stream stream, long bytes) throws Refusal {
    stream.headerBytes += bytes;
    headerBytes += bytes;
    if (headerBytes > limits.maxMessageBytes()) {
      throw new Refusal(
          Rule.LIMIT_EXCEEDED,
          "the keys and descriptors of the open streams pass "
              + limits.maxMessageBytes()
              + " bytes, the limit");
    }
    stream.chargeHeap(bytes);
  }

  void close(Stream stream) {
    streams--;
    headerBytes -= stream.headerBytes;
  }
}
