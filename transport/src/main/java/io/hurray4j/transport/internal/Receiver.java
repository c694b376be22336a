package io.hurray4j.transport.internal;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.transport.internal.proto.Envelope;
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
final class Receiver {
  private final Session session;
  private final Outbox out;
  private final Room room;
  private final Limits limits;
  private final Map<Integer, Incoming> open = new HashMap<>();

  // Streams that ended in an error, oldest first: what was in flight on them is dropped silently.
  // True for one that held a composite, since its next put would be a member and not a new tensor.
  private final SequencedMap<Integer, Boolean> closed = new LinkedHashMap<>();

  private long heapBytes;
  private int torn;

  Receiver(Session session, Outbox out, Room room, Limits limits) {
    this.session = session;
    this.out = out;
    this.room = room;
    this.limits = limits;
  }

  boolean isOpen(int streamId) {
    return open.containsKey(streamId);
  }

  boolean isClosed(int streamId) {
    return closed.containsKey(streamId);
  }

  /** Returns whether the peer has begun a tensor and not ended it. */
  boolean awaitsPeer() {
    return torn > 0;
  }

  void expect(Fetching request) {
    closed.remove(request.streamId);
    open.put(request.streamId, new Incoming(request.streamId, request.key, request));
  }

  void onPut(Message.Put put, DescriptorCheck descriptors) throws Refusal {
    int streamId = put.streamId();
    Incoming incoming = open.get(streamId);
    if (incoming == null) {
      if (closed.getOrDefault(streamId, false)) {
        return;
      }
      boolean isComposite = DescriptorCheck.mayBeHead(put.descriptor());
      try {
        session.requireFree(streamId);
        Refusal.requireRoomToOpen(open.size(), 0, limits);
        incoming =
            new Incoming(streamId, MessageCodec.key(MessageCodec.TENSOR_PUT, put.key()), null);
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

  void onDescriptor(Message.Descriptor reply, DescriptorCheck descriptors) throws Refusal {
    Incoming incoming = find(reply.streamId());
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
      Incoming incoming, int keyBytes, DescriptorCheck descriptors, byte[] wire, long totalBytes)
      throws Refusal {
    incoming.requireBetweenParts();
    incoming.heapBytes += keyBytes + wire.length;
    heapBytes += keyBytes + wire.length;
    Refusal.requireRoomToOpen(0, heapBytes, limits);
    boolean isFirstPart = !incoming.isTorn();
    incoming.begin(descriptors.check(wire, totalBytes), totalBytes, room, limits);
    torn += isFirstPart ? 1 : 0;
  }

  void onData(Message.Data data, Router router) throws Refusal {
    Incoming incoming = find(data.streamId());
    if (incoming == null) {
      return;
    }
    Assembly part = incoming.current();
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
  @Nullable ByteBuf window(int streamId, long offset, int mostBytes) {
    Incoming incoming = open.get(streamId);
    return incoming == null ? null : incoming.window(offset, mostBytes);
  }

  void onLocate(int streamId, Envelope locate, Attachment lender) throws Refusal, IOException {
    boolean used = false;
    lender.admit(locate);
    try {
      Incoming incoming = find(streamId);
      if (incoming != null) {
        Assembly part = incoming.current();
        BufferHandle handle = part.nextToLocate(Attachment.pathOf(locate));
        part.add(lender.borrow(locate, handle), handle.byteSize());
        used = true;
        incoming.progress(handle.byteSize());
      }
    } finally {
      lender.settle(locate, used);
    }
  }

  /** Ends a part. Returns the tensor if that makes it whole; it stays open until it is removed. */
  @Nullable Incoming onEnd(int streamId) throws Refusal {
    Incoming incoming = find(streamId);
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
  private @Nullable Incoming find(int streamId) throws Refusal {
    Incoming incoming = open.get(streamId);
    if (incoming == null && !isClosed(streamId)) {
      throw new Refusal(
          Rule.UNEXPECTED_MESSAGE,
          "no tensor is due on stream " + Integer.toUnsignedString(streamId));
    }
    return incoming;
  }

  /** Frees a tensor's stream. Returns false if an error has closed it meanwhile. */
  boolean remove(Incoming incoming) {
    boolean wasOpen = open.remove(incoming.streamId, incoming);
    heapBytes -= wasOpen ? incoming.heapBytes : 0;
    torn -= wasOpen && incoming.isTorn() ? 1 : 0;
    return wasOpen;
  }

  /** Closes a stream after an error, and drops any tensor that was torn by it. */
  void close(int streamId) {
    Incoming torn = open.get(streamId);
    if (torn != null) {
      drop(torn);
    }
    closed.merge(streamId, torn != null && torn.isComposite && !torn.isWhole(), Boolean::logicalOr);
    if (closed.size() > limits.maxOpenStreams()) {
      closed.pollFirstEntry();
    }
  }

  private void drop(Incoming incoming) {
    remove(incoming);
    if (!incoming.isWhole()) {
      incoming.discard();
    }
  }

  void end() {
    List.copyOf(open.values()).forEach(this::drop);
  }
}
