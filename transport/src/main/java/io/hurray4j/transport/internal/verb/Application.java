package io.hurray4j.transport.internal.verb;

import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.List;

/** Where a server's session takes what has arrived. It is called on the session's thread. */
public interface Application {
  /** Takes over a put, and sees that it is told how its delivery went. */
  void onPut(DefaultReceivedTensor tensor, Link link);

  /** Takes over a request, likewise. */
  void onRequest(DefaultTensorRequest request, Link link);

  /** Refuses an operation that could not be carried out, before its tensors come. */
  void admit(Envelope operation) throws Refusal;

  /** Takes over an operation that was admitted, and its tensors. */
  void onOperation(InboundOperation operation, List<DefaultReceivedTensor> tensors, Link link);
}
