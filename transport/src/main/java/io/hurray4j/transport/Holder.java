package io.hurray4j.transport;

import java.util.OptionalLong;

/**
 * A client that holds tensors which its store has since replaced or deleted. Immutable. A later
 * release may add components.
 *
 * @param connectionId the server's number for the client's connection, as in {@link Peer}
 * @param processId the client's process, as the server sees it, if the kernel says
 * @param heldBytes the size of the old buffers that it holds
 * @param pinnedBytes how much the store could free but for this client. A segment is freed only as
 *     a whole, so this may be far more than it holds, and two holders may pin the same bytes
 */
public record Holder(long connectionId, OptionalLong processId, long heldBytes, long pinnedBytes) {
  @Override
  public String toString() {
    String connection = "connection " + connectionId;
    return (processId.isPresent()
            ? "process " + processId.getAsLong() + " (" + connection + ")"
            : connection)
        + " holds "
        + heldBytes
        + " bytes of old versions, and keeps "
        + pinnedBytes
        + " bytes from being freed";
  }
}
