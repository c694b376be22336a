package io.hurray4j.workers;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.transport.TransferException;

/** The failures that a pool gives by itself, in the forms that a client's have. */
final class Failures {
  private Failures() {}

  static TransferException invalidInput(String name, String why) {
    return TransferException.of(Rule.INVALID_INPUT, "the input " + Text.quote(name) + why);
  }

  static TransferException methodFailed(String why) {
    return TransferException.of(Rule.METHOD_FAILED, why);
  }

  static TransferException noWorker(String why) {
    return TransferException.of(Rule.NO_WORKER, why);
  }

  static TransferException closed() {
    return noWorker("the pool is closed");
  }

  /** Returns the failure of a call for which the pool could not copy rows. */
  static Exception of(RuntimeException failure) {
    return failure instanceof NoRoomException
        ? TransferException.of(Rule.NO_ROOM, String.valueOf(failure.getMessage()))
        : failure;
  }
}
