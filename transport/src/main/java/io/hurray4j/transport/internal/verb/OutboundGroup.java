package io.hurray4j.transport.internal.verb;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.send.Inliner;
import io.hurray4j.transport.internal.send.OutboundTransfer;
import io.hurray4j.transport.internal.send.SendTask;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.PeerCapabilities;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** An operation's or a result's envelope and its named tensors, and how far they have been sent. */
final class OutboundGroup {
  private final Envelope header;
  private final List<String> names;
  private final List<OutboundTransfer> transfers;
  private boolean checked;
  private boolean begun;
  private boolean named;
  private int next;

  /** Takes a hold on every buffer of {@code tensors}. {@code header} gets their count, if any. */
  OutboundGroup(
      Envelope.Builder header, Map<String, List<Tensor>> tensors, OutboundTransfer.Terms terms) {
    this.header = (tensors.isEmpty() ? header : header.setCount(tensors.size())).build();
    this.names = List.copyOf(tensors.keySet());
    this.transfers = new ArrayList<>(names.size());
    try {
      tensors.values().forEach(parts -> transfers.add(new OutboundTransfer(parts, terms)));
    } catch (RuntimeException | Error failure) {
      release();
      throw failure;
    }
  }

  Envelope header() {
    return header;
  }

  int size() {
    return names.size();
  }

  long totalBytes() {
    long bytes = 0;
    for (OutboundTransfer transfer : transfers) {
      bytes += transfer.totalBytes();
    }
    return bytes;
  }

  /** Refuses a group that the peer would refuse, before any of it is sent. */
  void check(GroupLimits limits, PeerCapabilities peer) throws Refusal {
    if (!checked) {
      checked = true;
      limits.requireCount(names.size());
      for (String name : names) {
        limits.requireName(name);
      }
      peer.requireFits(new Message.Enveloped(0, header), "the envelope");
    }
  }

  boolean isSent() {
    return begun && next == transfers.size();
  }

  /** Sends a turn's worth: lent tensors until the link is full, or about one data frame. */
  SendTask.Turn advance(Stream stream, Envelope.Kind operation) throws Refusal, IOException {
    Context context = stream.context();
    if (!begun) {
      // Once the group has begun, the peer would take a long wait for a device to be a stall.
      for (OutboundTransfer transfer : transfers) {
        if (!context.sender().isWritten(stream, transfer)) {
          return SendTask.Turn.PARKED;
        }
      }
      begun = true;
      sendHeader(stream, operation);
    }
    while (next < transfers.size()) {
      OutboundTransfer transfer = transfers.get(next);
      if (stream.isOver || !context.sender().prepare(stream, transfer)) {
        return SendTask.Turn.PARKED;
      }
      if (!named) {
        sendName(context, stream.id);
      }
      SendTask.Turn turn = context.sender().send(stream, stream.id, transfer);
      if (turn != SendTask.Turn.DONE) {
        return turn;
      }
      if (transfer.isSent()) {
        named = false;
        next++;
      }
      if (!isSent() && (transfer.receipt().path().copies() || !context.isWritable())) {
        return SendTask.Turn.AGAIN;
      }
    }
    return SendTask.Turn.DONE;
  }

  /** Sends the envelope; and if it is a small call's, the tensors within the same message. */
  private void sendHeader(Stream stream, Envelope.Kind operation) throws Refusal {
    Context context = stream.context();
    Envelope envelope = header;
    if (operation == Envelope.Kind.CALL) {
      Inliner inliner = context.sender().inliner();
      Envelope agreeing = inliner.withAgreement(header);
      if (inliner.trySend(stream.id, agreeing, names, transfers)) {
        next = transfers.size();
        return;
      }
      envelope =
          agreeing.getSerializedSize() <= context.peer().maxMessageBytes() ? agreeing : header;
    }
    context.send(new Message.Enveloped(stream.id, envelope));
  }

  private void sendName(Context context, int streamId) throws Refusal {
    Envelope name =
        Envelope.newBuilder().setKind(Envelope.Kind.NAME).setName(names.get(next)).build();
    Message message = new Message.Enveloped(streamId, name);
    context.peer().requireFits(message, "a name");
    context.send(message);
    named = true;
  }

  /** Counts the tensors as sent, and returns how each went. */
  Map<String, Receipt> countSent(ConnectionMetrics metrics) {
    Map<String, Receipt> receipts = LinkedHashMap.newLinkedHashMap(names.size());
    for (int i = 0; i < names.size(); i++) {
      OutboundTransfer transfer = transfers.get(i);
      metrics.sent(names.get(i), transfer.receipt().path(), transfer.totalBytes());
      receipts.put(names.get(i), transfer.receipt());
    }
    return Collections.unmodifiableMap(receipts);
  }

  void release() {
    transfers.forEach(OutboundTransfer::release);
  }
}
