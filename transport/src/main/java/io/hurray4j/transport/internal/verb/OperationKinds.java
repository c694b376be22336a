package io.hurray4j.transport.internal.verb;

import io.hurray4j.transport.internal.proto.Envelope;

/** What the kinds of operation on a store have in common. */
final class OperationKinds {
  private OperationKinds() {}

  /** Returns whether tensors follow its envelope, to be stored. */
  static boolean stores(Envelope.Kind kind) {
    return kind == Envelope.Kind.PUT_ALL || kind == Envelope.Kind.REPLACE_ALL;
  }

  /** Returns whether its result has the tensors under a prefix. */
  static boolean fetches(Envelope.Kind kind) {
    return kind == Envelope.Kind.FETCH_ALL || kind == Envelope.Kind.FETCH_NEWER;
  }

  /** Returns whether it waits for a change, so that a connection which closes does not await it. */
  static boolean waits(Envelope.Kind kind) {
    return kind == Envelope.Kind.WAIT || kind == Envelope.Kind.FETCH_NEWER;
  }
}
