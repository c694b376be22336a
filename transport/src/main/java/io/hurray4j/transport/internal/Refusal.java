package io.hurray4j.transport.internal;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import io.hurray4j.transport.TransferException;

/** A peer's message breaks a rule. Its message is the text of the {@code ERROR} that answers it. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  /** The error number for a receiver that is full. */
  static final int NO_ROOM = 0xF0;

  private final Rule rule;

  Refusal(Rule rule, String why) {
    super(rule + ": " + why, null, false, false);
    this.rule = rule;
  }

  Refusal(Finding finding) {
    super(finding.toString(), null, false, false);
    this.rule = finding.rule();
  }

  String text() {
    return requireNonNull(getMessage());
  }

  /** Returns the specification's error number; those from 0xF0 up are ours to assign. */
  int code() {
    return switch (rule) {
      case PROTOCOL_VERSION_MISMATCH -> 0x01;
      case UNKNOWN_TENSOR -> 0x02;
      case DEVICE_UNAVAILABLE -> 0x05;
      case MESSAGE_TOO_LARGE -> 0x07;
      case NO_ROOM, LIMIT_EXCEEDED -> Refusal.NO_ROOM;
      case TENSOR_REFUSED -> 0xF1;
      default -> 0x06;
    };
  }

  TransferException toException() {
    return new TransferException(code(), text());
  }
}
