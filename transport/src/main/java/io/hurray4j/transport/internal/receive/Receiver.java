package io.hurray4j.transport.internal.receive;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.send.PendingFetch;
import io.hurray4j.transport.internal.send.PlaneSelector;
import io.hurray4j.transport.internal.session.Planes;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * The receiving half of a session: a server's puts, or a client's replies. A descriptor is
 * validated in full before it is given any storage, and only a whole tensor leaves here.
 */
public final class Receiver {
  private final Session session;
  private final Outbox out;
  private final ConnectionMemory room;
  private final Limits limits;
  private final Map<Integer, InboundTransfer> open = new HashMap<>();

  // Streams that ended in an error, oldest first: what was in flight on them is dropped silently.
  // True for one that held a composite, since its next put would be a member and not a new tensor.
  private final SequencedMap<Integer, Boolean> closed = new LinkedHashMap<>();

  private long heapBytes;
  private int torn;

  public Receiver(Session session, Outbox out, ConnectionMemory room, Limits limits) {
    this.session = session;
    this.out = out;
    this.room = room;
    this.limits = limits;
  }

  public boolean isOpen(int streamId) {
    return open.containsKey(streamId);
  }

  public boolean isClosed(int streamId) {
    return closed.containsKey(streamId);
  }

  /** Returns whether the peer has begun a tensor and not ended it. */
  public boolean awaitsPeer() {
    return torn > 0;
  }

  public void expect(PendingFetch request) {
    closed.remove(request.streamId);
    open.put(request.streamId, new InboundTransfer(request.streamId, request.key, request));
  }

  public void onPut(Message.Put put, DescriptorCheck descriptors) throws Refusal {
    int streamId = put.streamId();
    InboundTransfer incoming = open.get(streamId);
    if (incoming == null) {
      if (closed.getOrDefault(streamId, false)) {
        return;
      }
      boolean isComposite = DescriptorCheck.mayBeHead(put.descriptor());
      try {
        session.requireFree(streamId);
        Refusal.requireRoomToOpen(open.size(), 0, limits);
        incoming =
            new InboundTransfer(
                streamId, MessageCodec.key(MessageCodec.TENSOR_PUT, put.key()), null);
      } catch (Refusal refusal) {
        closed.put(streamId, isComposite);
        throw refusal;
      }
      closed.remove(streamId);
      incoming.isComposite = isComposite;
      open.put(streamId, incoming);
    }
    begin(incoming, put.key().length, descriptors, put.descriptor(), put.totalBytes());
  }

  public void onDescriptor(Message.Descriptor reply, DescriptorCheck descriptors) throws Refusal {
    InboundTransfer incoming = find(reply.streamId());
    if (incoming == null) {
      return;
    }
    if (reply.shardIndex() != 0 || reply.totalShards() != 1) {
      throw new Refusal(
          Rule.SHARD_MISMATCH,
          "the reply is shard "
              + reply.shardIndex()
              + " of "
              + reply.totalShards()
              + "; we asked for no parallel shards");
    }
    begin(incoming, 0, descriptors, reply.descriptor(), reply.totalBytes());
  }

  private void begin(
      InboundTransfer incoming,
      int keyBytes,
      DescriptorCheck descriptors,
      byte[] wire,
      long totalBytes)
      throws Refusal {
    incoming.requireBetweenParts();
    incoming.heapBytes += keyBytes + wire.length;
    heapBytes += keyBytes + wire.length;
    Refusal.requireRoomToOpen(0, heapBytes, limits);
    boolean isFirstPart = !incoming.isTorn();
    incoming.begin(descriptors.check(wire, totalBytes), totalBytes, room, limits);
    torn += isFirstPart ? 1 : 0;
  }

  public void onData(Message.Data data, PlaneSelector router) throws Refusal {
    InboundTransfer incoming = find(data.streamId());
    if (incoming == null) {
      return;
    }
    InboundPart part = incoming.current();
    int length = data.bytes().readableBytes();
    if (part.path() == null && length > 0) {
      AccessPolicy own =
          incoming.request == null ? AccessPolicy.ALLOW_COPY : incoming.request.fetch.policy();
      router.requireCopyAllowed(own, router.whyReceivedCopy());
    }
    part.write(data.offset(), data.bytes());
    incoming.progress(length);
  }

  /** Returns the storage for a data frame's next bytes to be read into, if it has any yet. */
  public @Nullable ByteBuf window(int streamId, long offset, int mostBytes) {
    InboundTransfer incoming = open.get(streamId);
    return incoming == null ? null : incoming.window(offset, mostBytes);
  }

  public void onLocate(int streamId, Envelope locate, Planes lender) throws Refusal, IOException {
    boolean used = false;
    lender.admit(locate);
    try {
      InboundTransfer incoming = find(streamId);
      if (incoming != null) {
        InboundPart part = incoming.current();
        BufferHandle handle = part.nextToLocate(Planes.pathOf(locate));
        part.add(lender.borrow(locate, handle), handle.byteSize());
        used = true;
        incoming.progress(handle.byteSize());
      }
    } finally {
      lender.settle(locate, used);
    }
  }

  /** Ends a part. Returns the tensor if that makes it whole; it stays open until it is removed. */
  public @Nullable InboundTransfer onEnd(int streamId) throws Refusal {
    InboundTransfer incoming = find(streamId);
    if (incoming == null) {
      if (!session.isClient()) {
        closed.remove(streamId, false);
      }
      return null;
    }
    incoming.endPart();
    torn -= incoming.isWhole() ? 1 : 0;
    if (!incoming.isWhole() && incoming.request == null) {
      out.acknowledge(streamId);
    }
    return incoming.isWhole() ? incoming : null;
  }

  /** Returns the tensor on a stream, or null if the stream was closed by an error. */
  private @Nullable InboundTransfer find(int streamId) throws Refusal {
    InboundTransfer incoming = open.get(streamId);
    if (incoming == null && !isClosed(streamId)) {
      throw new Refusal(
          Rule.UNEXPECTED_MESSAGE,
          "no tensor is due on stream " + Integer.toUnsignedString(streamId));
    }
    return incoming;
  }

  /** Frees a tensor's stream. Returns false if an error has closed it meanwhile. */
  public boolean remove(InboundTransfer incoming) {
    boolean wasOpen = open.remove(incoming.streamId, incoming);
    heapBytes -= wasOpen ? incoming.heapBytes : 0;
    torn -= wasOpen && incoming.isTorn() ? 1 : 0;
    return wasOpen;
  }

  /** Closes a stream after an error, and drops any tensor that was torn by it. */
  public void close(int streamId) {
    InboundTransfer torn = open.get(streamId);
    if (torn != null) {
      drop(torn);
    }
    closed.merge(streamId, torn != null && torn.isComposite && !torn.isWhole(), Boolean::logicalOr);
    if (closed.size() > limits.maxOpenStreams()) {
      closed.pollFirstEntry();
    }
  }

  private void drop(InboundTransfer incoming) {
    remove(incoming);
    if (!incoming.isWhole()) {
      incoming.discard();
    }
  }

  public void end() {
    List.copyOf(open.values()).forEach(this::drop);
  }
}
