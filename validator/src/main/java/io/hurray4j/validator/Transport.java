package io.hurray4j.validator;

import java.util.Locale;

/** How a tensor travels, which decides the sync modes that its handles may declare. */
public enum Transport {
  /** Within one process: every mode. */
  IN_PROCESS,
  /** Between processes on one machine: {@code event} too, where a device can export one. */
  IPC,
  /** Between machines: {@code producer_synced} alone. */
  NETWORK;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
