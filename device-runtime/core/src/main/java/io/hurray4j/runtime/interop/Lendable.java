package io.hurray4j.runtime.interop;

/** A reference that keeps a buffer unchanged while another process has a lease on it. */
public interface Lendable {
  /** Lets the buffer go. A peer that was cut off did not release it, and may still be reading. */
  void endLease(boolean released);
}
