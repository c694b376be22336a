package io.hurray4j.transport.internal.verb;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.proto.Metadata;
import io.hurray4j.transport.internal.receive.Expectation;
import io.hurray4j.transport.internal.receive.InboundTransfer;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The named tensors of an operation or of its result, as they arrive. */
final class InboundGroup {
  private final Stream stream;
  private final GroupLimits limits;
  private final Expectation expectation;
  private final long count;
  private final Set<String> names = new HashSet<>();
  private List<InboundTransfer> transfers = new ArrayList<>();
  private @Nullable InboundTransfer current;

  /** Expects {@code count} tensors, which is unsigned and unchecked. Then call {@link #start}. */
  InboundGroup(Stream stream, Envelope header, long count, GroupLimits limits, Expectation expected)
      throws Refusal {
    limits.requireCount(count);
    if (!Stream.isBareResult(header)) {
      stream.chargeHeap(header.getSerializedSize());
    }
    Set<String> keys = new HashSet<>();
    for (Metadata entry : header.getMetadataList()) {
      if (!keys.add(entry.getKey())) {
        throw duplicate("metadata key", entry.getKey());
      }
    }
    this.stream = stream;
    this.limits = limits;
    this.expectation = expected;
    this.count = count;
  }

  /** Hands the group to its stream if it is empty, and otherwise waits for its tensors. */
  void start() throws Refusal {
    stream.context().streams().setAwaitsPeer(stream, true);
    finishIfWhole();
  }

  @Nullable InboundTransfer current() {
    return current;
  }

  boolean isWhole() {
    return current == null && names.size() == count;
  }

  void onName(String name) throws Refusal {
    if (current != null) {
      throw InboundTransfer.notDone();
    }
    if (isWhole()) {
      throw Refusal.unexpected("there are more than the " + count + " tensors announced");
    }
    limits.requireName(name);
    stream.chargeHeap(name.length() / 2);
    if (!names.add(name)) {
      throw duplicate("name", name);
    }
    current = new InboundTransfer(stream.context().receiver(), name, expectation);
    transfers.add(current);
  }

  void onDescriptor(Message.Descriptor message) throws Refusal {
    if (current == null) {
      throw Refusal.unexpected("no name has announced this descriptor");
    }
    stream.chargeHeap(message.descriptor().length);
    current.begin(message);
  }

  void onPartEnd(InboundTransfer ended) throws Refusal {
    if (ended.isWhole()) {
      current = null;
      finishIfWhole();
    }
  }

  private void finishIfWhole() throws Refusal {
    if (isWhole()) {
      List<InboundTransfer> whole = transfers;
      transfers = List.of();
      stream.finishArriving(whole);
    }
  }

  void discard() {
    transfers.forEach(InboundTransfer::discard);
  }

  private static Refusal duplicate(String what, String name) {
    return new Refusal(
        Rule.NAME_DUPLICATE, "the " + what + " " + Text.quote(name) + " comes twice");
  }
}
