package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.Rule;
import io.hurray4j.fuzz.property.BrokenProperty;
import io.hurray4j.runtime.LoadFailedException;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.transport.ConnectionObserver;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.SendQueueFullException;
import io.hurray4j.transport.TransferException;
import java.io.IOException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Knows which failures an input has given a reason for, and keeps the first broken property. It
 * keeps and does not throw, since a future or a pipeline would swallow the exception. Thread-safe.
 */
final class Oracle implements ConnectionObserver {
  /** What an application throws on purpose. */
  static final class Deliberate extends RuntimeException {
    private static final long serialVersionUID = 1;

    Deliberate() {
      super("on purpose", null, false, false);
    }
  }

  // An application's answers, which the transfer that gets one is checked for.
  private static final Set<Rule> ANSWERS =
      EnumSet.of(
          Rule.TENSOR_REFUSED,
          Rule.UNKNOWN_TENSOR,
          Rule.UNKNOWN_METHOD,
          Rule.METHOD_FAILED,
          Rule.DEADLINE_EXCEEDED,
          Rule.TRANSFER_CANCELLED);

  private final Set<Rule> excused = ConcurrentHashMap.newKeySet();
  private final AtomicReference<@Nullable Throwable> broken = new AtomicReference<>();
  private volatile boolean tampered;

  /** Allows any later transfer to fail for these reasons. */
  void excuse(Rule... rules) {
    excused.addAll(List.of(rules));
  }

  /** Allows a connection to end. */
  void excuseClosing() {
    excuse(Rule.CONNECTION_CLOSING, Rule.CONNECTION_STALLED, Rule.TRANSFER_CANCELLED);
    excuse(Rule.SIDE_CHANNEL_NOT_FOUND); // A client may leave before its attach has been read.
  }

  boolean isExcused(Rule rule) {
    return tampered || excused.contains(rule);
  }

  /** Notes that a message will be damaged, after which no answer can be predicted. */
  void noteTampering() {
    tampered = true;
  }

  boolean isTampered() {
    return tampered;
  }

  /** Checks a property that holds whatever the peer sends. */
  void check(boolean holds, String property, @Nullable Object... evidence) {
    if (!holds) {
      fail(new BrokenProperty(property, Arrays.deepToString(evidence)));
    }
  }

  /** Checks a property that holds between two honest ends. */
  void checkIfHonest(boolean holds, String property, @Nullable Object... evidence) {
    check(holds || tampered, property, evidence);
  }

  /** Checks that a transfer has failed for a reason that the input gave, or for one of its own. */
  void checkFailure(Throwable failure, Set<Rule> own) {
    Rule rule = ruleOf(failure);
    checkIfHonest(
        rule != null && (own.contains(rule) || excused.contains(rule)),
        "a transfer fails only for a reason",
        failure);
  }

  /** Returns the rule that a transfer's failure stands for, or null if it is none of ours. */
  static @Nullable Rule ruleOf(Throwable failure) {
    return switch (failure) {
      case TransferException error -> error.rule().orElse(null);
      case WouldCopyException ignored -> Rule.WOULD_COPY;
      case SendQueueFullException ignored -> Rule.LIMIT_EXCEEDED;
      case LoadFailedException ignored -> Rule.TENSOR_REFUSED;
      case TimeoutException ignored -> Rule.DEADLINE_EXCEEDED;
      case CancellationException ignored -> Rule.TRANSFER_CANCELLED;
      case IOException ignored -> Rule.CONNECTION_CLOSING;
      default -> null;
    };
  }

  /** Takes an exception that reached a pipeline's end or a log, or that ended a connection. */
  void onException(Throwable thrown) {
    if (!(thrown instanceof Deliberate || ruleOf(thrown) != null)) {
      fail(thrown);
    }
  }

  @Override
  public void onRefusal(Peer peer, TransferException error) {
    Rule rule = error.rule().orElse(null);
    check(rule != null, "an error starts with a rule's code", error);
    checkIfHonest(
        rule == null || ANSWERS.contains(rule) || excused.contains(rule),
        "an honest peer is refused only for a reason",
        error);
    checkIfHonest(
        rule != Rule.MESSAGE_TOO_LARGE || String.valueOf(error).contains("the peer's limit"),
        "no message passes the peer's limit",
        error);
  }

  @Override
  public void onBroken(Peer peer, Throwable cause) {
    onException(cause);
    checkIfHonest(
        excused.contains(Rule.CONNECTION_CLOSING), "a connection ends only for a reason", cause);
  }

  void guard(Runnable action) {
    try {
      action.run();
    } catch (RuntimeException | AssertionError thrown) {
      fail(thrown);
    }
  }

  private void fail(Throwable thrown) {
    broken.compareAndSet(null, thrown);
  }

  boolean hasFinding() {
    return broken.get() != null;
  }

  void throwFinding() {
    switch (broken.get()) {
      case null -> {}
      case RuntimeException thrown -> throw thrown;
      case Error thrown -> throw thrown;
      case Throwable thrown -> throw new IllegalStateException(thrown);
    }
  }
}
