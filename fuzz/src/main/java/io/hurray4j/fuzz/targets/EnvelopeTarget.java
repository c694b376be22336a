package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.exchange.ExchangeTarget.openSegments;
import static io.hurray4j.fuzz.targets.Checks.check;
import static io.hurray4j.fuzz.targets.Checks.same;

import io.hurray4j.fuzz.naive.Frame;
import io.hurray4j.fuzz.naive.NaiveTransfers;
import io.hurray4j.fuzz.recipe.ConversationRecipe;
import io.hurray4j.fuzz.recipe.Draft;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.unix.SideChannelAcceptor;
import io.hurray4j.validator.Transport;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Gives an input to a server that has a side channel, on which wait real segments: 1 and 2, sealed,
 * and 3, which is not.
 */
final class EnvelopeTarget {
  private static final int UNSEALED = 3;
  private static final int SEGMENT_UNIT = 8192;

  private EnvelopeTarget() {}

  static void run(byte[] input) throws IOException {
    byte[] rest = Recipe.expand(input, ConversationRecipe::writeLending);
    byte[] wire =
        new Draft()
            .bytes(ConversationRecipe.greeting())
            .bytes(ConversationRecipe.attachment())
            .bytes(rest)
            .toArray();
    List<Frame> frames = Frame.split(rest);
    NaiveTransfers naive = new NaiveTransfers(frames, Transport.IPC, EnvelopeTarget::contents);
    long before = openSegments();
    Optional<Connection.Outcome> outcome =
        SessionTarget.converse(
            wire,
            naive,
            true,
            () ->
                new Connection(
                    (options, service) -> HurrayHandler.server(options, new Segments(), service)));
    same("no file descriptor is left", before, openSegments());
    outcome.ifPresent(heard -> checkLeases(frames, naive.isFlawless(), heard));
  }

  private static void checkLeases(
      List<Frame> frames, boolean flawless, Connection.Outcome outcome) {
    List<Long> live = leases(frames, Envelope.Kind.LOCATE);
    int lent = live.size();
    for (Long lease : leases(outcome.replies(), Envelope.Kind.RELEASE)) {
      check(live.remove(lease), "a lease is released only if it is live", lease);
    }
    if (flawless) {
      long delivered =
          outcome.delivered().stream()
              .flatMap(tensor -> tensor.buffers().stream())
              .filter(buffer -> buffer.toArray().length > 0)
              .count();
      boolean allLent = frames.stream().noneMatch(frame -> frame.type() == Frame.DATA);
      check(
          !allLent || lent - live.size() >= delivered,
          "closing a tensor releases its leases",
          live);
    }
  }

  private static List<Long> leases(List<Frame> frames, Envelope.Kind kind) {
    List<Long> leases = new ArrayList<>();
    for (Frame frame : frames) {
      Envelope envelope = frame.envelope();
      long more = kind == Envelope.Kind.RELEASE ? envelope.getMoreLeases() : 0;
      for (long i = 0; envelope.getKind() == kind && i <= more; i++) {
        leases.add(envelope.getLeaseId() + i);
      }
    }
    return leases;
  }

  private static byte[] contents(long segment) {
    byte[] bytes = new byte[segment == 1 || segment == 2 ? (int) segment * SEGMENT_UNIT : 0];
    new SplittableRandom(segment).nextBytes(bytes);
    return bytes;
  }

  private static final class Segments implements SideChannelAcceptor, SideChannel {
    private int taken;

    @Override
    public SideChannel claim(byte[] token) {
      return this;
    }

    @Override
    public boolean send(long segmentId, int descriptor) {
      return true;
    }

    @Override
    public @Nullable Arrival receive() throws IOException {
      if (taken == UNSEALED) {
        return null;
      } else if (++taken == UNSEALED) {
        return new Arrival(taken, Memfd.createUnsealed(SEGMENT_UNIT));
      }
      MemorySegment contents = MemorySegment.ofArray(contents(taken));
      Memfd.Created segment = Memfd.create(contents.byteSize());
      Mappings.unmap(segment.memory().copyFrom(contents));
      return new Arrival(taken, segment.descriptor());
    }

    @Override
    public void close() {}
  }
}
