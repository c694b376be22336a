package io.hurray4j.runtime.interop;

/** Where a buffer lies in a shared segment. It is valid while that buffer is held. */
public interface SharedRange {
  Segment segment();

  /** Returns where the buffer starts in its segment. */
  long offset();
}
