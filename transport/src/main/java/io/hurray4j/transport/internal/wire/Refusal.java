package io.hurray4j.transport.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.transport.InvalidInputException;
import io.hurray4j.transport.SendQueueFullException;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.proto.Failure;
import io.netty.buffer.ByteBufUtil;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transfer cannot go on. Its message is the text of the {@code ERROR} that says so. */
public final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  /** The specification's number for a message that breaks a rule which has no number of its own. */
  public static final int INVALID_MESSAGE = 0x06;

  private static final int MAX_TYPE_BYTES = 256;
  // An envelope's kind, and the tags and lengths of its failure and of the text.
  private static final int TAG_BYTES = 16;

  private final Rule rule;
  private final @Nullable String exceptionType;
  private final boolean busy;

  public Refusal(Rule rule, String why) {
    this(rule, rule + ": " + why, rule == Rule.WOULD_COPY ? new WouldCopyException(why) : null);
  }

  public Refusal(Finding finding) {
    this(finding.rule(), finding.toString(), null);
  }

  private Refusal(Rule rule, String text, @Nullable Throwable cause) {
    this(rule, text, cause, null, false);
  }

  private Refusal(
      Rule rule,
      String text,
      @Nullable Throwable cause,
      @Nullable String exceptionType,
      boolean busy) {
    super(text, cause, false, false);
    this.rule = rule;
    this.exceptionType = exceptionType;
    this.busy = busy;
  }

  /** Returns the refusal of something that may succeed once less is waiting. */
  public static Refusal busy(String why) {
    return new Refusal(Rule.LIMIT_EXCEEDED, Rule.LIMIT_EXCEEDED + ": " + why, null, null, true);
  }

  /** Returns the answer to a call whose method threw. */
  public static Refusal ofMethod(Throwable thrown) {
    Rule rule = thrown instanceof InvalidInputException ? Rule.INVALID_INPUT : Rule.METHOD_FAILED;
    String type = thrown.getClass().getName();
    return new Refusal(
        rule, rule + ": " + requireNonNullElse(thrown.getMessage(), type), null, type, false);
  }

  /** Returns the answer that makes a call fail as another has. */
  public static Refusal relaying(Throwable failure) {
    return switch (failure) {
      case TransferException error when error.rule().isPresent() ->
          new Refusal(
              error.rule().get(),
              error.text(),
              null,
              error.exceptionType().orElse(null),
              error.isBusy());
      case TimeoutException late ->
          new Refusal(
              Rule.DEADLINE_EXCEEDED, requireNonNullElse(late.getMessage(), "it timed out"));
      case SendQueueFullException full -> busy(String.valueOf(full.getMessage()));
      default -> ofMethod(failure);
    };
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
      case INVALID_INPUT -> 0xFA;
      case NO_WORKER -> 0xFB;
      default -> INVALID_MESSAGE;
    };
  }

  /** Returns the message that tells the peer, cut to a payload of {@code maxBytes}. */
  public Message.Failure toMessage(int streamId, long maxBytes) {
    return new Message.Failure(streamId, code(), cut(text(), maxBytes - 2 * Integer.BYTES));
  }

  /** Returns the same for a peer that has asked for {@code FAILURE} envelopes. */
  public Message toEnvelope(int streamId, long maxBytes) {
    Failure.Builder failure =
        Failure.newBuilder()
            .setNumber(code())
            .setRule(rule.name())
            .setExceptionType(
                cut(requireNonNullElse(exceptionType, ""), Math.min(MAX_TYPE_BYTES, maxBytes / 4)))
            .setBusy(busy);
    failure.setText(cut(text(), maxBytes - failure.build().getSerializedSize() - TAG_BYTES));
    return new Message.Enveloped(
        streamId, Envelope.newBuilder().setKind(Envelope.Kind.FAILURE).setFailure(failure).build());
  }

  /** Returns what a {@code FAILURE} envelope tells this end's application. */
  public static TransferException read(Failure failure) {
    return new TransferException(
        failure.getNumber(),
        failure.getText(),
        Stream.of(Rule.values())
            .filter(known -> known.name().equals(failure.getRule()))
            .findFirst()
            .orElse(null),
        failure.getExceptionType().isEmpty() ? null : failure.getExceptionType(),
        failure.getBusy());
  }

  private static String cut(String text, long maxBytes) {
    if (ByteBufUtil.utf8Bytes(text) <= maxBytes) {
      return text;
    }
    CharBuffer rest = CharBuffer.wrap(text);
    UTF_8.newEncoder().encode(rest, ByteBuffer.allocate((int) maxBytes), true);
    return text.substring(0, rest.position());
  }

  /** Returns what the peer's application is told. */
  public TransferException toTransferException() {
    return new TransferException(code(), text(), rule, exceptionType, busy);
  }

  /** Returns what this end's application is told. */
  public Throwable toException() {
    Throwable cause = getCause();
    return cause != null ? cause : toTransferException();
  }
}
