package io.hurray4j.transport;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.Text;
import java.io.IOException;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transfer or a connection ended with an {@code ERROR} message, sent by the peer or by us. */
public final class TransferException extends IOException {
  private static final long serialVersionUID = 1;

  private final int errorCode;
  private final @Nullable Rule rule;

  /** An exception for an error with this number and text. */
  public TransferException(int errorCode, String text) {
    super(Text.escape(text));
    this.errorCode = errorCode;
    this.rule =
        Stream.of(Rule.values())
            .filter(known -> text.startsWith(known + ":") || text.startsWith(known + " at "))
            .findFirst()
            .orElse(null);
  }

  /** Returns the specification's error number. */
  public int errorCode() {
    return errorCode;
  }

  /** Returns the rule that the text names. Other implementations name none. */
  public Optional<Rule> rule() {
    return Optional.ofNullable(rule);
  }
}
