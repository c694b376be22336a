package io.hurray4j.transport;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transfer or a connection ended with an {@code ERROR} message, sent by the peer or by us. */
public final class TransferException extends IOException {
  private static final long serialVersionUID = 1;

  // The specification's names for the numbers from 1 up.
  private static final List<String> NAMES =
      List.of(
          "PROTOCOL_VERSION_MISMATCH",
          "UNKNOWN_TENSOR",
          "LAYOUT_UNAVAILABLE",
          "TRANSCODE_LIMIT_EXCEEDED",
          "DEVICE_UNAVAILABLE",
          "INVALID_MESSAGE",
          "MESSAGE_TOO_LARGE",
          "SHARD_MISMATCH");

  private final int errorCode;
  private final String text;
  private final @Nullable Rule rule;
  private final @Nullable String exceptionType;
  private final boolean busy;

  /** An exception for an error with this number and text, which may start with a rule code. */
  public TransferException(int errorCode, String text) {
    this(
        errorCode,
        text,
        Stream.of(Rule.values())
            .filter(known -> text.startsWith(known + ":") || text.startsWith(known + " at "))
            .findFirst()
            .orElse(null),
        null,
        false);
  }

  /** An exception with every part given. A null rule or type is not known. */
  public TransferException(
      int errorCode,
      String text,
      @Nullable Rule rule,
      @Nullable String exceptionType,
      boolean busy) {
    super((rule == null ? name(errorCode) + ": " : "") + Text.escape(text));
    this.errorCode = errorCode;
    this.text = text;
    this.rule = rule;
    this.exceptionType = exceptionType;
    this.busy = busy;
  }

  /** Returns what a caller gets when a server refuses it under {@code rule}. */
  public static TransferException of(Rule rule, String why) {
    return new Refusal(rule, why).toTransferException();
  }

  /** Returns what a caller gets from a server that {@linkplain #isBusy is too busy}. */
  public static TransferException busy(String why) {
    return Refusal.busy(why).toTransferException();
  }

  private static String name(int errorCode) {
    return errorCode >= 1 && errorCode <= NAMES.size()
        ? NAMES.get(errorCode - 1)
        : "error " + Text.hex(Integer.toUnsignedLong(errorCode));
  }

  /** Returns the message's error code: 1 to 8 from the specification, or 0xF0 and up from ours. */
  public int errorCode() {
    return errorCode;
  }

  /**
   * Returns the error's text as it was sent. Unlike the message, it is not escaped for printing.
   */
  public String text() {
    return text;
  }

  /**
   * Returns the class of the exception that a method threw, such as {@code ValueError} or {@code
   * java.io.IOException}. It is the peer's text: escape it before printing it.
   */
  public Optional<String> exceptionType() {
    return Optional.ofNullable(exceptionType);
  }

  /**
   * Returns whether the server only had too much waiting, so that the same may succeed later. The
   * rule is then {@code LIMIT_EXCEEDED}.
   */
  public boolean isBusy() {
    return busy;
  }

  /** Returns the rule that was broken. Other implementations name none. */
  public Optional<Rule> rule() {
    return Optional.ofNullable(rule);
  }
}
