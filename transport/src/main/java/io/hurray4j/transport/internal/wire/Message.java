package io.hurray4j.transport.internal.wire;

import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.internal.proto.Envelope;
import io.netty.buffer.ByteBuf;
import java.util.List;

/** One message of interchange.md, or what the decoder has to say in place of one. */
@SuppressWarnings("ArrayRecordComponent") // The arrays are never changed, and never compared.
public sealed interface Message {
  /**
   * The stream of our hello, attach, pings, releases and retirements. No transfer of ours uses it.
   */
  int CONTROL_STREAM = 1;

  int streamId();

  /**
   * Either side's first message. The lists hold tag bytes; a private layout's metadata is dropped.
   */
  record Hello(
      int streamId,
      boolean fromClient,
      long version,
      long maxMessageBytes,
      long capabilities,
      List<Integer> layouts,
      List<Integer> devices,
      List<Integer> memoryClasses)
      implements Message {}

  /** Starts a transfer. The key is UTF-8; the descriptor has not been validated. */
  record Put(int streamId, byte[] key, byte[] descriptor, long totalBytes) implements Message {}

  /** Asks for a tensor. The key is UTF-8; no field has been checked. */
  record Request(
      int streamId, byte[] key, List<Integer> layouts, int device, long minAlignment, long flags)
      implements Message {}

  /** Starts a reply. The descriptor has not been validated. */
  record Descriptor(
      int streamId, byte[] descriptor, long totalBytes, long shardIndex, long totalShards)
      implements Message {}

  /** A data frame, or as much of one as has arrived. */
  record Data(int streamId, long offset, ByteBuf bytes) implements Message {}

  record DataEnd(int streamId) implements Message {}

  record PutAck(int streamId) implements Message {}

  record Failure(int streamId, int code, String text) implements Message {
    public TransferException toException() {
      return new TransferException(code, text);
    }
  }

  record Ping(int streamId) implements Message {}

  record Pong(int streamId) implements Message {}

  record Enveloped(int streamId, Envelope envelope) implements Message {}

  /**
   * A call or a result with all its tensors, which stands for its envelope and their messages. The
   * tensors' bytes are valid only during the call that passes it on.
   */
  record Inline(int streamId, Envelope envelope, List<InlineTensor> tensors) implements Message {
    /** The most tensors of a call or a result, inline or not. */
    public static final int MAX_TENSORS = 4096;

    /** Why such a tensor was copied, on a connection that could have shared it. */
    public static final String COPY_REASON =
        "it is small, and so went inside the message of its call, which is quicker for Python";
  }

  /** One tensor of an inline message. The descriptor has not been validated. */
  record InlineTensor(String name, byte[] descriptor, ByteBuf bytes) {}

  /** A message that was skipped, and why. */
  record Refused(int streamId, int type, Refusal refusal) implements Message {}

  /** Says that the put which was last refused on this stream has turned out to be a head. */
  record SkippedHead(int streamId) implements Message {}
}
