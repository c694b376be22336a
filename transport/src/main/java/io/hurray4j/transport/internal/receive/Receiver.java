package io.hurray4j.transport.internal.receive;

import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.validator.Validator;

/** What one connection's inbound transfers share: its descriptor check, planes and deliveries. */
public record Receiver(
    Connection connection,
    Planes planes,
    DescriptorCheck descriptors,
    DeliveryQueue deliveries,
    Origin origin) {

  public static Receiver create(Connection connection, Planes planes, Validator validator) {
    DeliveryQueue deliveries = new DeliveryQueue(connection);
    return new Receiver(
        connection,
        planes,
        new DescriptorCheck(validator, connection.memory()),
        deliveries,
        new Origin(connection, deliveries, planes.lent()));
  }
}
