package io.hurray4j.transport.internal.receive;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.container.CompositeRules;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.send.PendingFetch;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is arriving on one stream: a tensor, or a composite's head and its members. */
public final class InboundTransfer {
  public final int streamId;
  public final String key;

  /** The request that this answers, or null for a put. */
  public final @Nullable PendingFetch request;

  /** The size of the key and the descriptors, which are held on the heap. */
  long heapBytes;

  /** Whether more parts may be in flight behind one that is refused. */
  boolean isComposite;

  private final List<InboundPart> parts = new ArrayList<>(1);
  private @Nullable CompositeRules rules;
  private @Nullable InboundPart current;
  private long totalBytes;
  private boolean isWhole;

  InboundTransfer(int streamId, String key, @Nullable PendingFetch request) {
    this.streamId = streamId;
    this.key = key;
    this.request = request;
  }

  /** Returns whether it has begun, and the peer owes the rest. */
  boolean isTorn() {
    return !parts.isEmpty() && !isWhole;
  }

  /** Returns whether its last part has ended. What it holds is then for {@link #finish} alone. */
  boolean isWhole() {
    return isWhole;
  }

  public long totalBytes() {
    return totalBytes;
  }

  void requireBetweenParts() throws Refusal {
    if (current != null || isWhole) {
      throw new Refusal(
          Rule.UNEXPECTED_MESSAGE, "the tensor before this one on its stream is not done");
    }
  }

  void begin(TensorDescriptor descriptor, long bytes, ConnectionMemory room, Limits limits)
      throws Refusal {
    if (rules == null && Composites.isHead(descriptor)) {
      rules = new CompositeRules(limits, FindingSink.THROWING);
    }
    if (rules != null) {
      try {
        rules.add(descriptor, 0);
      } catch (FormatException e) {
        throw new Refusal(e.finding());
      }
    }
    if (request != null) {
      checkReply(request.fetch, descriptor);
      request.future.addTotal(bytes);
    }
    current = new InboundPart(descriptor, bytes, room);
    parts.add(current);
    totalBytes += bytes;
  }

  private void checkReply(Fetch fetch, TensorDescriptor descriptor) throws Refusal {
    int layout = descriptor.layout().toByte();
    if (parts.isEmpty() && !fetch.layoutTags().isEmpty() && !fetch.layoutTags().contains(layout)) {
      throw new Refusal(
          Rule.LAYOUT_UNAVAILABLE, "the reply is " + descriptor + ", not in a layout asked for");
    }
    for (BufferHandle handle : descriptor.buffers()) {
      if (!handle.deviceTag().equals(fetch.deviceTag())
          || (handle.byteSize() != 0 && handle.alignment() < fetch.minAlignment())) {
        throw new Refusal(
            Rule.DEVICE_UNAVAILABLE,
            "the reply has a buffer of "
                + handle
                + "; we asked for "
                + fetch.deviceTag()
                + ", aligned to "
                + fetch.minAlignment());
      }
    }
  }

  /** Returns the part whose bytes are due. */
  InboundPart current() throws Refusal {
    if (current == null) {
      throw new Refusal(Rule.UNEXPECTED_MESSAGE, "no descriptor has announced this");
    }
    return current;
  }

  @Nullable ByteBuf window(long offset, int mostBytes) {
    return current == null ? null : current.window(offset, mostBytes);
  }

  void progress(long bytes) {
    if (request != null) {
      request.future.addTransferred(bytes);
    }
  }

  void endPart() throws Refusal {
    current().end();
    current = null;
    isWhole = rules == null || !rules.isOpen();
  }

  /** Returns how the bytes came: of several ways, the last that {@link TransferPath} lists. */
  public TransferPath path(TransferPath ifEmpty) {
    TransferPath path = null;
    for (InboundPart part : parts) {
      TransferPath own = part.path();
      if (own != null && (path == null || own.compareTo(path) > 0)) {
        path = own;
      }
    }
    return path == null ? ifEmpty : path;
  }

  /** Returns whether any part is in another process's GPU memory. */
  public boolean borrowsDeviceMemory() {
    for (InboundPart part : parts) {
      if (part.path() == TransferPath.CUDA_IPC) {
        return true;
      }
    }
    return false;
  }

  boolean blocks() {
    for (InboundPart part : parts) {
      if (part.blocks()) {
        return true;
      }
    }
    return false;
  }

  /** Returns the tensors, which take over the buffers; or throws, and leaves nothing held. */
  List<Tensor> finish() throws Refusal {
    List<Tensor> tensors = new ArrayList<>(parts.size());
    try {
      for (InboundPart part : parts) {
        tensors.add(part.finish());
      }
      return tensors;
    } catch (Refusal | RuntimeException | Error failure) {
      tensors.forEach(Tensor::close);
      discard();
      throw failure;
    }
  }

  void discard() {
    parts.forEach(InboundPart::discard);
  }
}
