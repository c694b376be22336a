package io.hurray4j.transport.internal;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.Text;
import io.hurray4j.codec.internal.Unsigned;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.internal.Ledger;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The receiving half of a session. A put is validated in full before it is given any storage. */
final class Receiver {
  private final Link link;
  private final Ledger memory;
  private final DeviceRuntime runtime;
  private final Limits limits;
  private final Map<Integer, Incoming> open = new HashMap<>();

  // Streams that ended in an error, oldest first. What was in flight on them is dropped silently.
  private final Set<Integer> closed = new LinkedHashSet<>();
  private @Nullable Validator validator;
  private @Nullable Imports imports;
  private long openPutBytes;
  private boolean ended;

  Receiver(Link link, Ledger memory, Limits limits) {
    this.link = link;
    this.memory = memory;
    this.runtime = DeviceRuntime.on(memory);
    this.limits = limits;
  }

  void open(Validator validator) {
    this.validator = validator;
  }

  void attach(Imports imports) {
    this.imports = imports;
  }

  void onPut(Message.Put put) throws Refusal {
    int streamId = put.streamId();
    closed.remove(streamId);
    if (streamId == 0) {
      throw new Refusal(Rule.STREAM_ID_RESERVED, "stream 0 cannot carry a tensor");
    }
    if (open.containsKey(streamId)) {
      throw new Refusal(
          Rule.UNEXPECTED_MESSAGE, "the put before this one on its stream has not ended");
    }
    if (open.size() >= limits.maxOpenStreams()) {
      throw new Refusal(Rule.LIMIT_EXCEEDED, open.size() + " streams are open, which is the limit");
    }
    if (MessageCodec.payloadLength(put) > limits.maxMessageBytes() - openPutBytes) {
      throw new Refusal(
          Rule.LIMIT_EXCEEDED,
          "the open puts together pass " + limits.maxMessageBytes() + " bytes, the limit");
    }
    String key = Text.decode(put.key());
    if (key == null) {
      throw MessageCodec.malformed(MessageCodec.TENSOR_PUT, "the key is not UTF-8");
    }
    TensorDescriptor descriptor = validate(put.descriptor());
    checkStorage(descriptor, put.totalBytes());
    Incoming incoming = new Incoming(key, descriptor, put, runtime);
    open.put(streamId, incoming);
    openPutBytes += incoming.putBytes();
  }

  private TensorDescriptor validate(byte[] bytes) throws Refusal {
    TensorDescriptor descriptor;
    try {
      descriptor = requireNonNull(validator).decodeDescriptor(ByteBuffer.wrap(bytes));
    } catch (FormatException e) {
      throw new Refusal(e.finding());
    }
    if (descriptor.encodedLength() != bytes.length) {
      throw MessageCodec.malformed(
          MessageCodec.TENSOR_PUT,
          "the descriptor is given "
              + bytes.length
              + " bytes and declares "
              + descriptor.encodedLength());
    }
    return descriptor;
  }

  private void checkStorage(TensorDescriptor descriptor, long totalBytes) throws Refusal {
    BigInteger sum = BigInteger.ZERO;
    for (BufferHandle handle : descriptor.buffers()) {
      sum = sum.add(Unsigned.big(handle.byteSize()));
      try {
        runtime.requireServed(handle);
      } catch (DeviceUnavailableException e) {
        throw new Refusal(Rule.DEVICE_UNAVAILABLE, String.valueOf(e.getMessage()));
      }
    }
    if (!sum.equals(Unsigned.big(totalBytes))) {
      throw new Refusal(
          Rule.DATA_LENGTH_MISMATCH,
          "the total is " + Unsigned.text(totalBytes) + "; the buffers add up to " + sum);
    }
    if (Unsigned.less(memory.limitBytes(), totalBytes)) {
      throw new Refusal(Rule.NO_ROOM, String.valueOf(memory.noRoom(totalBytes).getMessage()));
    }
  }

  void onData(Message.Data data) throws Refusal {
    Incoming incoming = find(data.streamId());
    if (incoming != null) {
      incoming.write(data.offset(), data.bytes());
    }
  }

  void onLocate(int streamId, Envelope locate, Imports lender) throws Refusal, IOException {
    Incoming incoming;
    BufferHandle handle;
    try {
      incoming = find(streamId);
      handle = incoming == null ? null : incoming.nextToLocate();
    } catch (Refusal refusal) {
      lender.decline(locate);
      throw refusal;
    }
    if (incoming == null || handle == null) {
      lender.decline(locate);
    } else {
      incoming.add(lender.borrow(locate, handle));
    }
  }

  void onEnd(int streamId) throws Refusal {
    Incoming incoming = find(streamId);
    if (incoming == null) {
      closed.remove(streamId);
      return;
    }
    Delivery delivery =
        incoming.finish(imports == null ? TransferPath.SOCKET : TransferPath.SHARED_MEMORY);
    remove(streamId);
    link.deliver(delivery);
    String reason = delivery.settle();
    if (ended) {
      return;
    }
    // If the application is done with it already, the sender learns that before it is woken.
    if (imports != null) {
      imports.sendReleases();
    }
    if (reason != null) {
      throw new Refusal(Rule.TENSOR_REFUSED, reason);
    }
    link.send(new Message.PutAck(streamId));
  }

  /** Returns the tensor on a stream, or null if the stream was closed by an error. */
  private @Nullable Incoming find(int streamId) throws Refusal {
    Incoming incoming = open.get(streamId);
    if (incoming == null && !isClosed(streamId)) {
      throw new Refusal(
          Rule.UNEXPECTED_MESSAGE,
          "no put is open on stream " + Integer.toUnsignedString(streamId));
    }
    return incoming;
  }

  private @Nullable Incoming remove(int streamId) {
    Incoming incoming = open.remove(streamId);
    openPutBytes -= incoming == null ? 0 : incoming.putBytes();
    return incoming;
  }

  boolean isClosed(int streamId) {
    return closed.contains(streamId);
  }

  /** Closes a stream after an error, and drops any tensor that was torn by it. */
  void close(int streamId) {
    Incoming torn = remove(streamId);
    if (torn != null) {
      torn.discard();
    }
    closed.add(streamId);
    if (closed.size() > limits.maxOpenStreams()) {
      closed.remove(closed.iterator().next());
    }
  }

  void end() {
    ended = true;
    open.values().forEach(Incoming::discard);
    open.clear();
    if (imports != null) {
      imports.end();
    }
  }
}
