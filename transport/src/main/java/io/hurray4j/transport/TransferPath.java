package io.hurray4j.transport;

import java.util.Locale;

/** How a tensor's bytes crossed. */
public enum TransferPath {
  /** The receiver mapped the sender's memory. */
  SHARED_MEMORY,
  /** The receiver mapped the sender's memory on their GPU. */
  CUDA_IPC,
  /** They were copied through the socket. */
  SOCKET;

  /** Returns whether any byte was copied on this path. */
  public boolean copies() {
    return this == SOCKET;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
