package io.hurray4j.transport.internal.receive;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.container.CompositeRules;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.InboundBuffer;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One tensor that is arriving, with its members if it is a composite. Each descriptor is validated
 * in full before it is given any storage.
 */
public final class InboundTransfer {
  private final Receiver receiver;
  private final String key;
  private final Expectation expectation;
  private final List<InboundPart> parts = new ArrayList<>(1);
  private @Nullable CompositeRules rules;
  private @Nullable InboundPart current;
  private long totalBytes;
  private boolean isWhole;
  private boolean isInline;

  public InboundTransfer(Receiver receiver, String key, Expectation expectation) {
    this.receiver = receiver;
    this.key = key;
    this.expectation = expectation;
  }

  /** Returns whether its last part has ended. */
  public boolean isWhole() {
    return isWhole;
  }

  /** Begins a part from a descriptor message. */
  public void begin(Message.Descriptor message) throws Refusal {
    if (message.shardIndex() != 0 || message.totalShards() != 1) {
      throw new Refusal(
          Rule.SHARD_MISMATCH,
          "the reply is shard "
              + message.shardIndex()
              + " of "
              + message.totalShards()
              + "; we asked for no parallel shards");
    }
    begin(message.descriptor(), message.totalBytes());
  }

  /** Begins a part, whose descriptor has not been validated. */
  public void begin(byte[] wire, long bytes) throws Refusal {
    if (current != null || isWhole) {
      throw notDone();
    }
    TensorDescriptor descriptor = receiver.descriptors().check(wire, bytes);
    if (rules == null && Composites.isHead(descriptor)) {
      rules = new CompositeRules(receiver.connection().limits(), FindingSink.THROWING);
    }
    if (rules != null) {
      try {
        rules.add(descriptor, 0);
      } catch (FormatException e) {
        throw new Refusal(e.finding());
      }
    }
    expectation.onPart(descriptor, bytes, parts.isEmpty());
    current = new InboundPart(descriptor, bytes, receiver.planes().copying());
    parts.add(current);
    totalBytes += bytes;
  }

  /** Notes that its bytes come in an inline message. */
  public void markInline() {
    isInline = true;
  }

  private String whyCopied() {
    Planes planes = receiver.planes();
    return isInline && planes.whyAllCopy() == null
        ? Message.Inline.COPY_REASON
        : planes.whyReceivedCopy();
  }

  /** Returns the refusal of a tensor that begins before the last one on its stream is done. */
  public static Refusal notDone() {
    return Refusal.unexpected("the tensor before this one on its stream is not done");
  }

  /** Takes a data frame, and returns how much more of the connection's memory it now holds. */
  public long onData(Message.Data data) throws Refusal {
    InboundPart part = current();
    int length = data.bytes().readableBytes();
    if (part.path() == null && length > 0) {
      receiver.planes().requireCopyAllowed(expectation.policy(), whyCopied());
    }
    part.write(data.offset(), data.bytes());
    expectation.onProgress(length);
    return length;
  }

  /** Takes a locator that {@code plane} has admitted, and returns as {@link #onData} does. */
  public long onLocator(DataPlane plane, Envelope locator) throws Refusal {
    InboundPart part = current();
    BufferHandle handle = part.nextToLocate(plane);
    receiver.planes().requireRoomForLease();
    InboundBuffer borrowed = plane.receive(handle, locator);
    part.add(borrowed, handle.byteSize());
    expectation.onProgress(handle.byteSize());
    return borrowed.heldBytes();
  }

  /** Returns the memory for a data frame's next bytes to be read into, if it has any yet. */
  public @Nullable ByteBuf readTarget(long offset, int mostBytes) {
    return current == null ? null : current.readTarget(offset, mostBytes);
  }

  public void endPart() throws Refusal {
    current().end();
    current = null;
    isWhole = rules == null || !rules.isOpen();
  }

  private InboundPart current() throws Refusal {
    if (current == null) {
      throw Refusal.unexpected("no descriptor has announced this");
    }
    return current;
  }

  /** Returns whether {@link #finish} needs a worker. */
  boolean blocks() {
    for (InboundPart part : parts) {
      for (InboundBuffer buffer : part.buffers()) {
        if (buffer.blocks()) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns the whole tensor, which takes over the buffers. If it throws, discard the rest. */
  DefaultReceivedTensor finish() throws Refusal {
    TransferPath path = path();
    String copyReason = path.copies() ? whyCopied() : null;
    List<Tensor> tensors = new ArrayList<>(parts.size());
    try {
      for (InboundPart part : parts) {
        for (InboundBuffer buffer : part.buffers()) {
          copyReason = copyReason != null ? copyReason : buffer.copyReason();
        }
        tensors.add(part.finish());
      }
    } catch (Refusal | RuntimeException | Error failure) {
      tensors.forEach(Tensor::close);
      throw failure;
    }
    return new DefaultReceivedTensor(receiver.origin(), key, tensors, path, copyReason);
  }

  /** Returns how the bytes came: of several ways, the last that {@link TransferPath} lists. */
  private TransferPath path() {
    TransferPath path = null;
    for (InboundPart part : parts) {
      TransferPath own = part.path();
      if (own != null && (path == null || own.compareTo(path) > 0)) {
        path = own;
      }
    }
    return path == null ? receiver.planes().pathIfEmpty() : path;
  }

  long totalBytes() {
    return totalBytes;
  }

  public void discard() {
    parts.forEach(InboundPart::discard);
  }
}
