package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.Rule;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Every transfer that an exchange has begun. Each must end, and may fail only for a reason. */
final class Transfers {
  private record Begun(
      String what,
      CompletableFuture<?> transfer,
      CompletableFuture<?> checked,
      BooleanSupplier mayWait) {}

  private final Oracle oracle;
  private final List<Begun> begun = new ArrayList<>();

  Transfers(Oracle oracle) {
    this.oracle = oracle;
  }

  /**
   * Follows a transfer, and returns what {@code check} makes of its result.
   *
   * @param own the reasons for which this transfer alone may fail
   */
  <T, R> CompletableFuture<R> add(
      String what, CompletableFuture<T> transfer, Function<T, R> check, Rule... own) {
    return add(what, transfer, () -> false, check, own);
  }

  /** Follows a transfer that need not end for as long as {@code mayWait} holds. */
  <T, R> CompletableFuture<R> add(
      String what,
      CompletableFuture<T> transfer,
      BooleanSupplier mayWait,
      Function<T, R> check,
      Rule... own) {
    CompletableFuture<R> checked = new CompletableFuture<>();
    Set<Rule> reasons = EnumSet.noneOf(Rule.class);
    reasons.addAll(List.of(own));
    var unused =
        transfer.whenComplete(
            (result, failure) -> {
              if (failure == null) {
                oracle.guard(() -> checked.complete(check.apply(result)));
              } else if (!transfer.isCancelled()) {
                oracle.checkFailure(failure, reasons);
              }
              checked.completeExceptionally(failure == null ? new Oracle.Deliberate() : failure);
            });
    begun.add(new Begun(what, transfer, checked, mayWait));
    return checked;
  }

  /** Cancels one of the latest transfers, which may have ended. */
  void cancel(int age) {
    if (!begun.isEmpty()) {
      begun.get(begun.size() - 1 - age % begun.size()).transfer.cancel(false);
    }
  }

  void cancelWaiting() {
    begun.stream()
        .filter(each -> each.mayWait.getAsBoolean())
        .forEach(each -> each.transfer.cancel(false));
  }

  /** Returns those that have not ended, and have nothing to wait for. */
  List<String> overdue() {
    return begun.stream()
        .filter(each -> !each.checked.isDone() && !each.mayWait.getAsBoolean())
        .map(Begun::what)
        .toList();
  }

  List<String> unfinished() {
    return begun.stream().filter(each -> !each.checked.isDone()).map(Begun::what).toList();
  }
}
