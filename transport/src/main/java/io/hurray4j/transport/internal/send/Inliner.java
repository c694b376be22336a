package io.hurray4j.transport.internal.send;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.StorageByteBuf;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.PeerCapabilities;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends a small call or result as one message, to a peer that has asked for that. Python does,
 * since a lease costs it more than copying a few pages. Between two JVMs lending is as quick.
 */
public final class Inliner {
  // Within these, the socket's copies cost Python less than leases do.
  private static final int BYTES_PER_TENSOR = 4 << 10;
  private static final int LEAST_ROOM_BYTES = 64 << 10;
  private static final int MOST_ROOM_BYTES = 1 << 20;

  private final Connection connection;
  private final PeerCapabilities peer;
  private final PlaneSelector selector;
  private boolean isAgreed;

  Inliner(Connection connection, PeerCapabilities peer, PlaneSelector selector) {
    this.connection = connection;
    this.peer = peer;
    this.selector = selector;
  }

  /** Learns that the peer wants inline messages, and agrees unless our policy forbids copies. */
  public void onOffer() {
    isAgreed = connection.options().policy() != AccessPolicy.ZERO_COPY;
  }

  /** Returns the envelope of a call or its result, which says so if we have agreed. */
  public Envelope withAgreement(Envelope header) {
    return isAgreed ? header.toBuilder().setWantsInline(true).build() : header;
  }

  /** Sends {@code header} and all its tensors, or returns false and sends nothing. */
  public boolean trySend(
      int streamId, Envelope header, List<String> names, List<OutboundTransfer> transfers)
      throws Refusal {
    if (!isAgreed || !areSmallAndOnHost(transfers)) {
      return false;
    }
    List<SendPlan> plans = new ArrayList<>(transfers.size());
    List<Message.InlineTensor> tensors = new ArrayList<>(transfers.size());
    try {
      for (OutboundTransfer transfer : transfers) {
        SendPlan plan = selector.planInline(transfer);
        String name = names.get(plans.size());
        plans.add(plan);
        tensors.add(
            new Message.InlineTensor(name, plan.parts().getFirst().wire(), bytesOf(transfer)));
      }
      Message message = new Message.Inline(streamId, header, tensors);
      long most = Math.min(peer.maxMessageBytes(), connection.link().maxFrameBytes());
      if (MessageCodec.payloadLength(message) > most) {
        return false;
      }
      connection.out().send(message);
    } finally {
      tensors.forEach(tensor -> tensor.bytes().release());
    }
    for (int i = 0; i < plans.size(); i++) {
      transfers.get(i).markSent(plans.get(i));
    }
    return true;
  }

  private static boolean areSmallAndOnHost(List<OutboundTransfer> transfers) {
    long room =
        Math.clamp((long) transfers.size() * BYTES_PER_TENSOR, LEAST_ROOM_BYTES, MOST_ROOM_BYTES);
    for (OutboundTransfer transfer : transfers) {
      OutboundPart part = transfer.parts().getFirst();
      room -= transfer.totalBytes();
      if (room < 0 || transfer.partCount() != 1 || !isOneHostBuffer(part)) {
        return false;
      }
    }
    return true;
  }

  private static boolean isOneHostBuffer(OutboundPart part) {
    return part.bufferCount() == 1
        && part.handle(0).isPlainHostMemory()
        && part.onDevice(0) == null
        && part.isLoaded();
  }

  private static ByteBuf bytesOf(OutboundTransfer transfer) {
    int size = (int) transfer.totalBytes();
    return size == 0
        ? Unpooled.EMPTY_BUFFER
        : new StorageByteBuf(transfer.parts().getFirst().onHost(0), 0, size);
  }
}
