package io.hurray4j.transport.internal.send;

import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.internal.plane.DataPlane;
import java.util.List;

/**
 * The plane that a tensor takes, and the descriptors that are declared for it.
 *
 * @param receipt what the application is told
 */
record SendPlan(DataPlane plane, List<Part> parts, Receipt receipt) {
  /** One descriptor as the peer gets it. */
  @SuppressWarnings("ArrayRecordComponent") // It is never changed, and never compared.
  record Part(byte[] wire, long totalBytes) {}
}
