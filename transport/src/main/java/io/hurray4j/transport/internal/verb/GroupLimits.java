package io.hurray4j.transport.internal.verb;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBufUtil;

/** How many named tensors one direction of an operation may have, and how long their names. */
record GroupLimits(long maxTensors, long maxNameBytes) {
  static final GroupLimits NONE = new GroupLimits(0, Long.MAX_VALUE);
  static final GroupLimits CALL = new GroupLimits(Message.Inline.MAX_TENSORS, 1024);

  /** Returns the limits on a store's tensors, whose names are its keys. */
  static GroupLimits ofKeys(Limits limits) {
    return new GroupLimits(limits.maxTensors(), Long.MAX_VALUE);
  }

  static GroupLimits ofRequest(Envelope.Kind kind, Limits limits) {
    return kind == Envelope.Kind.CALL ? CALL : OperationKinds.stores(kind) ? ofKeys(limits) : NONE;
  }

  static GroupLimits ofResult(Envelope.Kind kind, Limits limits) {
    return kind == Envelope.Kind.CALL ? CALL : OperationKinds.fetches(kind) ? ofKeys(limits) : NONE;
  }

  /** Refuses an unsigned count that is too large. */
  void requireCount(long count) throws Refusal {
    if (Unsigned.less(maxTensors, count)) {
      throw new Refusal(
          Rule.LIMIT_EXCEEDED,
          "there are " + Unsigned.text(count) + " tensors; the limit is " + maxTensors);
    }
  }

  void requireName(String name) throws Refusal {
    int bytes = ByteBufUtil.utf8Bytes(name);
    if (bytes > maxNameBytes) {
      throw new Refusal(
          Rule.LIMIT_EXCEEDED,
          "the name "
              + Text.quote(name)
              + " has "
              + bytes
              + " bytes; the limit is "
              + maxNameBytes);
    }
  }
}
