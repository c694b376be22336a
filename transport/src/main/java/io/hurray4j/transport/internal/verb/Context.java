package io.hurray4j.transport.internal.verb;

import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.receive.Receiver;
import io.hurray4j.transport.internal.send.Sender;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.PeerCapabilities;

/** What the verbs of one connection work with, once the hellos have been exchanged. */
public record Context(
    Connection connection,
    Streams streams,
    PeerCapabilities peer,
    Planes planes,
    Sender sender,
    Receiver receiver,
    PingVerb pings) {

  boolean isWritable() {
    return connection.link().isWritable();
  }

  void send(Message message) {
    connection.out().send(message);
  }
}
