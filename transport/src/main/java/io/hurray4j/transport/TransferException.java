package io.hurray4j.transport;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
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
  private final @Nullable Rule rule;

  /** An exception for an error with this number and text. */
  public TransferException(int errorCode, String text) {
    this(
        errorCode,
        text,
        Stream.of(Rule.values())
            .filter(known -> text.startsWith(known + ":") || text.startsWith(known + " at "))
            .findFirst()
            .orElse(null));
  }

  private TransferException(int errorCode, String text, @Nullable Rule rule) {
    super((rule == null ? name(errorCode) + ": " : "") + Text.escape(text));
    this.errorCode = errorCode;
    this.rule = rule;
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

  /** Returns the rule that the text names. Other implementations name none. */
  public Optional<Rule> rule() {
    return Optional.ofNullable(rule);
  }
}
