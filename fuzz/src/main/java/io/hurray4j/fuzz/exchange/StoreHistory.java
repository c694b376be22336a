package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.Rule;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.function.Consumer;

/**
 * What one client did to its keys of the store, in the order in which it asked. Some sequence of
 * states must explain every answer. A write that was cancelled or cut off may or may not have
 * happened, so the model keeps all the states that are possible.
 */
final class StoreHistory {
  private static final Set<Rule> IN_DOUBT =
      EnumSet.of(Rule.TRANSFER_CANCELLED, Rule.CONNECTION_CLOSING, Rule.CONNECTION_STALLED);

  private final Oracle oracle;
  private final List<Runnable> steps = new ArrayList<>();
  private Set<Map<String, Specimen>> states = Set.of(Map.of());

  StoreHistory(Oracle oracle) {
    this.oracle = oracle;
  }

  /** Adds a write, which makes the whole of {@code change} or none of it. */
  void write(CompletableFuture<?> outcome, Consumer<Map<String, Specimen>> change) {
    steps.add(
        () -> {
          Throwable failure = outcome.handle((ignored, thrown) -> thrown).join();
          if (failure == null || IN_DOUBT.contains(Oracle.ruleOf(failure))) {
            Set<Map<String, Specimen>> next = new HashSet<>(failure == null ? Set.of() : states);
            for (Map<String, Specimen> state : states) {
              Map<String, Specimen> changed = new HashMap<>(state);
              change.accept(changed);
              next.add(changed);
            }
            states = next;
          }
        });
  }

  /** Adds a read, whose answer {@code fits} the state that it saw. One that fails says nothing. */
  <T> void read(
      String what, CompletableFuture<T> answer, BiPredicate<T, Map<String, Specimen>> fits) {
    steps.add(
        () -> {
          if (!answer.isCompletedExceptionally()) {
            Set<Map<String, Specimen>> next = new HashSet<>(states);
            next.removeIf(state -> !fits.test(answer.join(), state));
            oracle.check(
                !next.isEmpty(), what + " sees the writes before it", answer.join(), states);
            states = next;
          }
        });
  }

  /** Checks the history, once every outcome is known. */
  void check() {
    if (!oracle.isTampered() && !oracle.hasFinding()) {
      steps.forEach(Runnable::run);
    }
  }
}
