package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.check;
import static io.hurray4j.fuzz.targets.Checks.same;

import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.fuzz.naive.Frame;
import io.hurray4j.fuzz.naive.NaiveInline;
import io.hurray4j.fuzz.naive.NaiveTensor;
import io.hurray4j.fuzz.naive.NaiveTransfers;
import io.hurray4j.fuzz.recipe.Draft;
import io.hurray4j.validator.Transport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The properties of the inline messages that our end reads and writes. */
final class InlineChecks {
  private InlineChecks() {}

  /** Holds the conversation again in the long form, if that too comes in one read. */
  static void checkReceived(byte[] wire, Connection.Outcome outcome, Supplier<Connection> ourEnd)
      throws IOException {
    List<Frame> frames = Frame.split(wire);
    List<Frame> expanded = NaiveInline.expand(frames);
    Draft longForm = new Draft();
    for (Frame frame : expanded) {
      longForm.fields(4, frame.type(), frame.stream());
      longForm.sized(4, new Draft().bytes(frame.payload().toArray()));
    }
    if (!expanded.equals(frames)
        && frames.stream().mapToInt(Frame::length).sum() == wire.length
        && Math.max(wire.length, longForm.size()) <= Connection.READ_BYTES) {
      same(
          "an inline message means what its long form does",
          ourEnd.get().hear(longForm.toArray(), ByteArrayInputStream::new).delivered(),
          outcome.delivered());
    }
  }

  /** Our end sends inline only echoes of what it was given, and a tensor of its own. */
  static void checkSent(byte[] wire, Connection.Outcome outcome) {
    List<OpaqueBytes> known = new ArrayList<>(List.of(Connection.OUR_BYTES));
    outcome.delivered().forEach(tensor -> known.addAll(tensor.buffers()));
    for (Frame reply : outcome.replies()) {
      if (reply.type() == Frame.INLINE) {
        check(isOffered(wire), "nothing is sent inline to a peer that has not asked", reply);
        NaiveInline inline = NaiveInline.read(reply);
        List<NaiveTensor> tensors =
            new NaiveTransfers(inline.longForm(), Transport.IPC, ignored -> new byte[0]).whole();
        same("what is sent inline is valid", inline.rows().size(), tensors.size());
        for (NaiveInline.Row row : inline.rows()) {
          check(known.contains(row.buffer()), "what is sent inline has its values", row, known);
        }
      }
    }
  }

  private static boolean isOffered(byte[] wire) {
    return NaiveInline.expand(Frame.split(wire)).stream()
        .anyMatch(frame -> frame.envelope().getWantsInline());
  }
}
