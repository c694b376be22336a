package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.internal.wire.Refusal;
import java.lang.ref.Cleaner;
import java.util.function.Predicate;

/** Notices when the application has dropped something that a peer still awaits an answer to. */
public final class Unanswered {
  private static final System.Logger LOG = System.getLogger(Unanswered.class.getName());
  private static final Cleaner CLEANER = Cleaner.create();

  private Unanswered() {}

  /**
   * Calls {@code refuse} once {@code handle} is unreachable, and logs a leak if that was its first
   * answer.
   *
   * @param refuse returns whether it was; it must not refer to the handle
   */
  public static void watch(Object handle, String what, Predicate<Refusal> refuse) {
    CLEANER.register(
        handle,
        () -> {
          if (refuse.test(new Refusal(Rule.TENSOR_REFUSED, "the application never answered"))) {
            LOG.log(System.Logger.Level.WARNING, "LEAK: {0} was dropped with no answer", what);
          }
        });
  }
}
