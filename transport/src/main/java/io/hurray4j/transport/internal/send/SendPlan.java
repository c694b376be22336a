package io.hurray4j.transport.internal.send;

import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.internal.plane.DataPlane;
import java.util.List;

/**
 * How a shipment goes, and what is declared for it.
 *
 * @param receipt what a put completes with
 */
public record SendPlan(DataPlane plane, List<Part> parts, Receipt receipt) {
  /** One descriptor as the peer gets it. */
  @SuppressWarnings("ArrayRecordComponent") // It is never changed, and never compared.
  record Part(byte[] wire, long totalBytes) {}
}
