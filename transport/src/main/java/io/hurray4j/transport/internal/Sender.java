package io.hurray4j.transport.internal;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.runtime.internal.Storage;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.validator.Validator;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The putting half of a session. Tensors go out in order, and any number may await an answer. */
final class Sender {
  private static final int MAX_FRAME_BYTES = 1 << 20;

  /** A tensor whose put has been sent. */
  private static final class Transfer {
    final int streamId;
    final Outgoing tensor;
    final Receipt receipt;
    int buffer;
    long inBuffer;
    long sent;

    Transfer(int streamId, Outgoing tensor, Receipt receipt) {
      this.streamId = streamId;
      this.tensor = tensor;
      this.receipt = receipt;
    }
  }

  private final Link link;
  private final Queue<Outgoing> waiting = new ArrayDeque<>();
  private final Map<Integer, Transfer> unanswered = new HashMap<>();
  private @Nullable Transfer current;
  private int segmentBringer;
  private @Nullable Validator validator;
  private @Nullable TensorDescriptor lastValid;
  private @Nullable Exports exports;
  private @Nullable Throwable ended;
  private String copyReason = "";
  private long peerMessageBytes;
  private int lastStreamId = Session.CONTROL_STREAM;
  private boolean pumping;

  Sender(Link link) {
    this.link = link;
  }

  /** Lets tensors go: through {@code exports}, or with none through the socket, for that reason. */
  void open(
      Validator validator, long peerMessageBytes, @Nullable Exports exports, String copyReason) {
    this.validator = validator;
    this.peerMessageBytes = peerMessageBytes;
    this.exports = exports;
    this.copyReason = copyReason;
  }

  void enqueue(Outgoing tensor) {
    if (ended != null) {
      tensor.fail(ended);
    } else {
      waiting.add(tensor);
    }
  }

  void pump() throws IOException {
    // Failing a future runs the application's code, which may write and flush again.
    if (pumping) {
      return;
    }
    pumping = true;
    try {
      if (exports != null) {
        exports.sendRetirements();
      }
      while (ended == null && link.isWritable()) {
        if (current != null) {
          if (!advance(current)) {
            link.wakeLater();
            return;
          }
        } else if (waiting.isEmpty() || mustWait(waiting.element())) {
          return;
        } else {
          begin(waiting.remove());
        }
      }
    } finally {
      pumping = false;
    }
  }

  // The peer holds a segment until we retire it, a round trip after it is done with it. So new ones
  // go one tensor at a time, or a long queue would fill the peer's budget with segments it no
  // longer needs.
  private boolean mustWait(Outgoing tensor) {
    return exports != null
        && unanswered.containsKey(segmentBringer)
        && exports.bringsSegment(tensor.buffers());
  }

  private void begin(Outgoing tensor) {
    String whyCopy = exports == null ? copyReason : exports.whyNotLendable(tensor.buffers());
    if (whyCopy != null && tensor.policy() == AccessPolicy.ZERO_COPY) {
      tensor.fail(new WouldCopyException(whyCopy));
      return;
    }
    TensorDescriptor descriptor =
        whyCopy == null ? pageAligned(tensor.descriptor()) : tensor.descriptor();
    long total = 0;
    for (Storage buffer : tensor.buffers()) {
      total += buffer.byteSize();
    }
    Message.Put put = new Message.Put(nextStreamId(), tensor.key(), descriptor.encode(), total);
    try {
      check(descriptor, put);
    } catch (Refusal refusal) {
      tensor.fail(refusal.toException());
      return;
    }
    TransferPath path = whyCopy == null ? TransferPath.SHARED_MEMORY : TransferPath.SOCKET;
    current =
        new Transfer(
            put.streamId(), tensor, new Receipt(descriptor, path, Optional.ofNullable(whyCopy)));
    unanswered.put(put.streamId(), current);
    if (whyCopy == null && requireNonNull(exports).bringsSegment(tensor.buffers())) {
      segmentBringer = put.streamId();
    }
    link.send(put);
  }

  // The specification has a writer declare a page's alignment for shared memory, which ours has.
  private static TensorDescriptor pageAligned(TensorDescriptor descriptor) {
    return descriptor.withBuffers(
        handle ->
            handle.alignment() < BufferHandle.PAGE_ALIGNMENT
                ? handle.withAlignment(BufferHandle.PAGE_ALIGNMENT)
                : handle);
  }

  private void check(TensorDescriptor descriptor, Message.Put put) throws Refusal {
    if (!descriptor.equals(lastValid)) {
      Optional<Finding> error = requireNonNull(validator).validate(descriptor).firstError();
      if (error.isPresent()) {
        throw new Refusal(error.get());
      }
      lastValid = descriptor;
    }
    long length = MessageCodec.payloadLength(put);
    if (length > peerMessageBytes) {
      throw new Refusal(
          Rule.MESSAGE_TOO_LARGE,
          "the key and descriptor take "
              + length
              + " bytes; the peer's limit is "
              + peerMessageBytes);
    }
  }

  private int nextStreamId() {
    do {
      lastStreamId++;
    } while (lastStreamId == 0
        || lastStreamId == Session.CONTROL_STREAM
        || unanswered.containsKey(lastStreamId));
    return lastStreamId;
  }

  /** Takes one step of a transfer. Returns false if the side channel is full. */
  private boolean advance(Transfer transfer) throws IOException {
    List<Storage> buffers = transfer.tensor.buffers();
    if (transfer.buffer == buffers.size()) {
      current = null;
      transfer.tensor.releaseBuffers();
      link.send(new Message.DataEnd(transfer.streamId));
      return true;
    }
    Storage buffer = buffers.get(transfer.buffer);
    long left = buffer.byteSize() - transfer.inBuffer;
    if (left == 0) {
      transfer.buffer++;
      transfer.inBuffer = 0;
    } else if (transfer.receipt.path() == TransferPath.SHARED_MEMORY) {
      if (!requireNonNull(exports).lend(transfer.streamId, buffer)) {
        return false;
      }
      transfer.buffer++;
    } else {
      int length = (int) Math.min(left, Math.min(MAX_FRAME_BYTES, peerMessageBytes - Long.BYTES));
      ByteBuf bytes = StorageByteBuf.of(buffer, transfer.inBuffer, length);
      link.send(new Message.Data(transfer.streamId, transfer.sent, bytes));
      transfer.inBuffer += length;
      transfer.sent += length;
    }
    return true;
  }

  void onAck(int streamId) throws Refusal {
    Transfer transfer = unanswered.get(streamId);
    if (transfer == null || transfer.equals(current)) {
      throw new Refusal(
          Rule.UNEXPECTED_MESSAGE,
          "no whole tensor awaits an answer on stream " + Integer.toUnsignedString(streamId));
    }
    unanswered.remove(streamId);
    transfer.tensor.succeed(transfer.receipt);
  }

  /** Fails the transfer on a stream, if there is one. Its leases last until they are released. */
  void fail(int streamId, Throwable cause) {
    Transfer transfer = unanswered.remove(streamId);
    if (transfer != null) {
      if (exports != null
          && cause instanceof TransferException error
          && error.errorCode() == Refusal.NO_ROOM) {
        exports.retireIdle();
      }
      if (transfer.equals(current)) {
        current = null;
      }
      transfer.tensor.fail(cause);
    }
  }

  void end(Throwable cause) {
    ended = cause;
    if (exports != null) {
      exports.end();
    }
    List.copyOf(unanswered.keySet()).forEach(streamId -> fail(streamId, cause));
    while (!waiting.isEmpty()) {
      waiting.remove().fail(cause);
    }
  }
}
