package io.hurray4j.fuzz.naive;

import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.InvalidProtocolBufferException;
import java.util.ArrayList;
import java.util.List;

/** One message of {@code spec/envelope.md}. */
public record Frame(int type, int stream, OpaqueBytes payload) {
  public static final int CLIENT_HELLO = 1;
  public static final int SERVER_HELLO = 2;
  public static final int REQUEST = 3;
  public static final int DESCRIPTOR = 4;
  public static final int DATA = 5;
  public static final int END = 6;
  public static final int PUT = 7;
  public static final int ACK = 8;
  public static final int ERROR = 9;
  public static final int PING = 10;
  public static final int ENVELOPE = 0xF0;
  public static final int INLINE = 0xF1;
  public static final int HEADER_BYTES = 12;

  /** Returns the whole messages that {@code bytes} starts with. */
  public static List<Frame> split(byte[] bytes) {
    List<Frame> frames = new ArrayList<>();
    In in = new In(bytes);
    while (in.remaining() >= HEADER_BYTES) {
      int type = (int) in.u32();
      int stream = (int) in.u32();
      long length = in.u32();
      if (length > in.remaining()) {
        break;
      }
      frames.add(new Frame(type, stream, OpaqueBytes.copyOf(in.take(length))));
    }
    return frames;
  }

  public int length() {
    return HEADER_BYTES + payload.toArray().length;
  }

  /** Returns whether this is an error, in either of its forms. */
  public boolean isError() {
    return type == ERROR || envelope().getKind() == Envelope.Kind.FAILURE;
  }

  /** Returns the text of an error. */
  public String errorText() {
    if (type == ENVELOPE) {
      return envelope().getFailure().getText();
    }
    In in = fields();
    in.u32();
    return in.text(in.u32());
  }

  /** Returns the envelope that this message is, or an empty one. */
  public Envelope envelope() {
    try {
      return type == ENVELOPE
          ? Envelope.parseFrom(payload.toArray())
          : Envelope.getDefaultInstance();
    } catch (InvalidProtocolBufferException e) {
      return Envelope.getDefaultInstance();
    }
  }

  In fields() {
    return new In(payload.toArray());
  }
}
