package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Refused.require;

import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.transport.internal.proto.Envelope;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** An inline message of {@code spec/calls.md}, whose descriptors have yet to be checked. */
public record NaiveInline(int stream, Frame header, List<Row> rows) {
  /** One tensor. */
  public record Row(String name, OpaqueBytes descriptor, OpaqueBytes buffer) {}

  /** Throws {@link Refused} if the parts do not fit together. */
  public static NaiveInline read(Frame frame) {
    In in = frame.fields();
    Frame header = new Frame(Frame.ENVELOPE, frame.stream(), OpaqueBytes.copyOf(in.take(in.u32())));
    In table = new In(in.take(in.u32()));
    List<Row> rows = new ArrayList<>();
    while (table.remaining() > 0) {
      String name = table.text(table.u32());
      byte[] descriptor = table.take(table.u32());
      byte[] buffer = in.take(table.u32());
      in.take(Math.floorMod(-buffer.length, 64));
      rows.add(new Row(name, OpaqueBytes.copyOf(descriptor), OpaqueBytes.copyOf(buffer)));
    }
    Envelope envelope = header.envelope();
    require(
        envelope.getKind() == Envelope.Kind.CALL || envelope.getKind() == Envelope.Kind.RESULT,
        "it is a call or a result");
    require(rows.size() <= 4096 && rows.size() == envelope.getCount(), "the count is the table's");
    require(in.remaining() == 0, "it is just its parts");
    return new NaiveInline(frame.stream(), header, rows);
  }

  /** Returns the messages, with each well-formed inline one replaced by those it stands for. */
  public static List<Frame> expand(List<Frame> frames) {
    List<Frame> expanded = new ArrayList<>();
    for (Frame frame : frames) {
      try {
        expanded.addAll(frame.type() == Frame.INLINE ? read(frame).longForm() : List.of(frame));
      } catch (Refused malformed) {
        expanded.add(frame);
      }
    }
    return expanded;
  }

  /** Returns the envelope, and each tensor's name, descriptor, data and end. */
  public List<Frame> longForm() {
    List<Frame> frames = new ArrayList<>(List.of(header));
    for (Row row : rows) {
      Envelope name = Envelope.newBuilder().setKind(Envelope.Kind.NAME).setName(row.name).build();
      byte[] descriptor = row.descriptor.toArray();
      byte[] buffer = row.buffer.toArray();
      ByteBuffer described = fields(descriptor.length + 16).put(descriptor);
      frames.add(frame(Frame.ENVELOPE, ByteBuffer.wrap(name.toByteArray())));
      frames.add(frame(Frame.DESCRIPTOR, described.putLong(buffer.length).putInt(0).putInt(1)));
      if (buffer.length > 0) {
        frames.add(frame(Frame.DATA, fields(8 + buffer.length).putLong(0).put(buffer)));
      }
      frames.add(frame(Frame.END, fields(0)));
    }
    return frames;
  }

  private Frame frame(int type, ByteBuffer payload) {
    byte[] bytes = new byte[payload.capacity()];
    payload.get(0, bytes);
    return new Frame(type, stream, OpaqueBytes.copyOf(bytes));
  }

  private static ByteBuffer fields(int length) {
    return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
  }
}
