package io.hurray4j.transport.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.transport.TransferException;
import io.netty.buffer.ByteBufUtil;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import org.jspecify.annotations.Nullable;

/** A transfer cannot go on. Its message is the text of the {@code ERROR} that says so. */
public final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  /** The specification's number for a message that breaks a rule which has no number of its own. */
  public static final int INVALID_MESSAGE = 0x06;

  private final Rule rule;

  public Refusal(Rule rule, String why) {
    this(rule, rule + ": " + why, rule == Rule.WOULD_COPY ? new WouldCopyException(why) : null);
  }

  public Refusal(Finding finding) {
    this(finding.rule(), finding.toString(), null);
  }

  private Refusal(Rule rule, String text, @Nullable Throwable cause) {
    super(text, cause, false, false);
    this.rule = rule;
  }

  /** Returns the refusal for a failure to get storage, or to read it. */
  public static Refusal of(Throwable failure) {
    return switch (failure) {
      case Refusal refusal -> refusal;
      case NoRoomException ignored ->
          new Refusal(Rule.NO_ROOM, String.valueOf(failure.getMessage()));
      case DeviceUnavailableException ignored ->
          new Refusal(Rule.DEVICE_UNAVAILABLE, String.valueOf(failure.getMessage()));
      case DeviceException ignored ->
          new Refusal(Rule.DEVICE_UNAVAILABLE, String.valueOf(failure.getMessage()));
      // Its message may name a file, which is no business of the peer's.
      default ->
          new Refusal(
              Rule.TENSOR_REFUSED, Rule.TENSOR_REFUSED + ": a buffer could not be read", failure);
    };
  }

  /** Returns the refusal of a message that is not allowed where it came. */
  public static Refusal unexpected(String why) {
    return new Refusal(Rule.UNEXPECTED_MESSAGE, why);
  }

  public Rule rule() {
    return rule;
  }

  public String text() {
    return requireNonNull(getMessage());
  }

  /** Returns the specification's error number; those from 0xF0 up are ours to assign. */
  public int code() {
    return switch (rule) {
      case PROTOCOL_VERSION_MISMATCH -> 0x01;
      case UNKNOWN_TENSOR -> 0x02;
      case LAYOUT_UNAVAILABLE -> 0x03;
      case DEVICE_UNAVAILABLE -> 0x05;
      case MESSAGE_TOO_LARGE -> 0x07;
      case SHARD_MISMATCH -> 0x08;
      case NO_ROOM, LIMIT_EXCEEDED -> 0xF0;
      case TENSOR_REFUSED -> 0xF1;
      case WOULD_COPY -> 0xF2;
      case TRANSFER_CANCELLED -> 0xF3;
      case CONNECTION_STALLED -> 0xF4;
      case OPERATION_UNSUPPORTED -> 0xF5;
      case UNKNOWN_METHOD -> 0xF6;
      case METHOD_FAILED -> 0xF7;
      case DEADLINE_EXCEEDED -> 0xF8;
      case CONNECTION_CLOSING -> 0xF9;
      default -> INVALID_MESSAGE;
    };
  }

  /** Returns the message that tells the peer, cut to a payload of {@code maxBytes}. */
  public Message.Failure toMessage(int streamId, long maxBytes) {
    long room = maxBytes - 2 * Integer.BYTES;
    String text = text();
    if (ByteBufUtil.utf8Bytes(text) > room) {
      CharBuffer rest = CharBuffer.wrap(text);
      UTF_8.newEncoder().encode(rest, ByteBuffer.allocate((int) room), true);
      text = text.substring(0, rest.position());
    }
    return new Message.Failure(streamId, code(), text);
  }

  /** Returns what this end's application is told. */
  public Throwable toException() {
    Throwable cause = getCause();
    return cause != null ? cause : new TransferException(code(), text());
  }
}
