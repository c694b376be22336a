package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.check;
import static io.hurray4j.fuzz.targets.Checks.same;

import io.hurray4j.codec.Rule;
import io.hurray4j.fuzz.naive.Context;
import io.hurray4j.fuzz.naive.Frame;
import io.hurray4j.fuzz.naive.NaiveDescriptor;
import io.hurray4j.fuzz.naive.NaiveTensor;
import io.hurray4j.fuzz.naive.NaiveTransfers;
import io.hurray4j.fuzz.recipe.ConversationRecipe;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.validator.Transport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Gives an input to a server, or if it starts as a server would, to a client. */
final class SessionTarget {
  private SessionTarget() {}

  static void run(byte[] input) throws IOException {
    byte[] wire = Recipe.expand(input, ConversationRecipe::write);
    boolean toClient = wire.length > 0 && wire[0] == Frame.SERVER_HELLO;
    List<Frame> frames = Frame.split(wire);
    NaiveTransfers naive =
        new NaiveTransfers(
            frames.stream().skip(1).toList(), Transport.NETWORK, ignored -> new byte[0]);
    boolean greeted =
        frames.stream().limit(1).toList().equals(Frame.split(ConversationRecipe.greeting()));
    converse(
        wire,
        naive,
        greeted,
        () ->
            toClient
                ? new Connection((options, ignored) -> HurrayHandler.client(options))
                    .withTransfers()
                : new Connection(HurrayHandler::server));
  }

  /**
   * Holds a conversation whole and then in pieces, and checks it against the naive reader.
   *
   * @param greeted whether the handshake is known to be sound
   */
  static Optional<Connection.Outcome> converse(
      byte[] wire, NaiveTransfers naive, boolean greeted, Supplier<Connection> ourEnd)
      throws IOException {
    // An embedded channel belongs to one thread. The exchange target has these cases.
    if (naive.needsAnotherThread()) {
      return Optional.empty();
    }
    Connection.Outcome whole =
        Checks.bounded(wire, () -> ourEnd.get().hear(wire, ByteArrayInputStream::new));
    Connection.Outcome split = ourEnd.get().hear(wire, Trickle::new);
    if (!naive.racesOurAnswers()) {
      same("splitting changes no tensor", whole.delivered(), split.delivered());
      same("splitting changes no refusal", refusals(whole), refusals(split));
    }
    InlineChecks.checkReceived(wire, whole, ourEnd);
    InlineChecks.checkSent(wire, whole);

    for (TensorCopy tensor : whole.delivered()) {
      NaiveTensor read =
          new NaiveTensor(
              NaiveDescriptor.read(tensor.descriptor().encode(), 0, Context.CODEC),
              tensor.buffers());
      check(
          naive.whole().contains(read),
          "what is delivered was sent, valid and whole",
          tensor,
          naive.whole());
    }
    // A message that is cut short may be refused for its header alone.
    if (greeted
        && naive.isFlawless()
        && Frame.split(wire).stream().mapToInt(Frame::length).sum() == wire.length) {
      same("a flawless peer is refused nothing", List.of(), refusals(whole));
      TensorCopy.compare(naive.whole(), whole.delivered());
      same(
          "each put is acknowledged",
          (long) naive.whole().size(),
          whole.replies().stream().filter(frame -> frame.type() == Frame.ACK).count());
    }
    return Optional.of(whole);
  }

  /** Returns the stream and the rule of each error, whose text must start with a rule's code. */
  private static List<String> refusals(Connection.Outcome outcome) {
    return outcome.replies().stream()
        .filter(Frame::isError)
        .map(frame -> frame.stream() + " " + Rule.valueOf(frame.errorText().split("[: ]", 2)[0]))
        .sorted()
        .toList();
  }
}
