package io.hurray4j.runtime.internal.ownership;

/** What keeps one buffer as it is while another process has it. */
public interface Lendable {
  /** Lets the buffer go. A peer that was cut off did not release it, and may still be reading. */
  void endLease(boolean released);
}
