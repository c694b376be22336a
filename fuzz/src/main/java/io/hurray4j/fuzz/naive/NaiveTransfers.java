package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Refused.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.hurray4j.codec.Limits;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.validator.Transport;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;

/**
 * The tensors that a peer's messages carry whole. It does not model refusals, so a receiver may
 * deliver fewer; but it knows a flawless conversation, of which all must be delivered.
 */
public final class NaiveTransfers {
  private static final int SMALL_BYTES = 4096;

  private static final class Open {
    final NaiveDescriptor descriptor;
    final ByteArrayOutputStream data = new ByteArrayOutputStream();
    boolean isLocated;

    Open(NaiveDescriptor descriptor) {
      this.descriptor = descriptor;
    }
  }

  private final Context context;
  private final LongFunction<byte[]> segments;
  private final Map<Integer, Open> open = new HashMap<>();
  private final Set<Long> leases = new HashSet<>();
  private final List<NaiveTensor> whole = new ArrayList<>();
  private boolean flawless = true;
  private boolean needsThread;
  private boolean hasOperation;
  private boolean reusesLease;

  /**
   * Reads what follows a handshake.
   *
   * @param segments the contents of a sealed segment by its id; no bytes for any other
   */
  public NaiveTransfers(List<Frame> frames, Transport transport, LongFunction<byte[]> segments) {
    this.context = new Context(transport, false, false, Limits.defaults());
    this.segments = segments;
    for (Frame frame : NaiveInline.expand(frames)) {
      try {
        read(frame, frame.fields());
      } catch (Refused fault) {
        flawless = false;
        open.remove(frame.stream());
      }
    }
  }

  public List<NaiveTensor> whole() {
    return whole;
  }

  /** Returns whether the messages are just pings and sound puts of small host tensors. */
  public boolean isFlawless() {
    return flawless;
  }

  /**
   * Returns whether it matters when we answer: a lease id may come again only once it has been
   * released, and an operation's stream id only once it has had its result.
   */
  public boolean racesOurAnswers() {
    return reusesLease || hasOperation;
  }

  /** Returns whether a worker or a timer has a part: for pinned memory, or for a short timeout. */
  public boolean needsAnotherThread() {
    return needsThread;
  }

  private void read(Frame frame, In in) {
    switch (frame.type()) {
      case Frame.PUT -> {
        byte[] key = in.take(in.u32());
        flawless &= new String(key, ISO_8859_1).matches("\\p{ASCII}*");
        begin(frame.stream(), in.take(in.u32()), in.u64());
        require(in.remaining() == 0, "a put is its fields");
      }
      case Frame.DESCRIPTOR -> {
        flawless = false;
        begin(frame.stream(), in.take(in.remaining() - 16L), in.u64());
      }
      case Frame.DATA -> {
        Open tensor = openOn(frame);
        require(in.u64() == tensor.data.size(), "data leaves no gap");
        flawless &=
            !tensor.isLocated
                && Numbers.atMost(
                    Numbers.big(tensor.data.size() + (long) in.remaining()),
                    total(tensor.descriptor).longValue());
        tensor.data.writeBytes(in.take(in.remaining()));
      }
      case Frame.ENVELOPE -> locate(frame, frame.envelope());
      case Frame.END -> {
        require(in.remaining() == 0, "an end has no payload");
        end(openOn(frame));
        open.remove(frame.stream());
      }
      default -> flawless &= frame.type() == Frame.PING;
    }
  }

  private Open openOn(Frame frame) {
    Open tensor = open.get(frame.stream());
    if (tensor == null) {
      throw new Refused("a tensor is due");
    }
    return tensor;
  }

  private void begin(int stream, byte[] bytes, long total) {
    NaiveDescriptor descriptor = NaiveDescriptor.read(bytes, 0, context);
    needsThread |=
        descriptor.handles().stream().anyMatch(h -> h.device() == 0 && h.memoryClass() != 0);
    require(stream != 0 && descriptor.length() == bytes.length, "a stream gets one descriptor");
    require(total(descriptor).equals(Numbers.big(total)), "the total is that of the buffers");
    flawless &=
        open.put(stream, new Open(descriptor)) == null
            && open.size() <= 4
            && !descriptor.handles().isEmpty()
            && Numbers.below(total, SMALL_BYTES)
            && descriptor.handles().stream()
                .allMatch(h -> h.device() == 0 && h.alignment() <= 8192);
  }

  private void locate(Frame frame, Envelope envelope) {
    if (envelope.getKind() != Envelope.Kind.LOCATE) {
      flawless = false;
      needsThread |= envelope.getTimeoutMicros() > 0 && envelope.getTimeoutMicros() < 60_000_000;
      hasOperation |= envelope.getKindValue() >= Envelope.Kind.CALL_VALUE;
      return;
    }
    reusesLease |= !leases.add(envelope.getLeaseId());
    Open tensor = openOn(frame);
    flawless &=
        !reusesLease && (tensor.isLocated || tensor.data.size() == 0) && !envelope.getDedicated();
    long before = 0;
    for (NaiveHandle handle : tensor.descriptor.handles()) {
      if (before == tensor.data.size() && handle.size() != 0) {
        require(envelope.getLeaseId() != 0, "a lease is not 0");
        require(envelope.getOffset() % handle.alignment() == 0, "a buffer is aligned");
        In buffer =
            In.range(segments.apply(envelope.getSegmentId()), envelope.getOffset(), handle.size());
        tensor.data.writeBytes(buffer.take(handle.size()));
        tensor.isLocated = true;
        return;
      }
      before += handle.size();
    }
    throw new Refused("a buffer is due");
  }

  private void end(Open tensor) {
    In data = new In(tensor.data.toByteArray());
    NaiveTensor read = NaiveTensor.read(tensor.descriptor, data);
    require(data.remaining() == 0, "the data is just the buffers");
    whole.add(read);
  }

  private static BigInteger total(NaiveDescriptor descriptor) {
    return descriptor.handles().stream()
        .map(handle -> Numbers.big(handle.size()))
        .reduce(BigInteger.ZERO, BigInteger::add);
  }
}
