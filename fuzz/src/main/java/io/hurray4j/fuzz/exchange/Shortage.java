package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.Rule;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.transport.internal.connection.ProcessBudget;
import java.util.ArrayList;
import java.util.List;

/** Spends the process's budgets, as other connections would, until it is closed. */
final class Shortage implements AutoCloseable {
  private static final List<ProcessBudget> MEMORY =
      List.of(ProcessBudget.OUTPUT, ProcessBudget.TRANSFERS, ProcessBudget.STORES);

  private final List<Runnable> refunds = new ArrayList<>();

  /** Returns what the budgets of memory have given out. */
  static List<Long> spent() {
    return MEMORY.stream().map(ProcessBudget::used).toList();
  }

  void begin(Recipe recipe, Oracle oracle) {
    oracle.excuse(Rule.NO_ROOM);
    if (recipe.oneIn(2)) {
      spend(recipe.pick(List.of(DescriptorBudget.OPTIONAL, DescriptorBudget.SEGMENT)));
    } else {
      ProcessBudget budget = recipe.pick(MEMORY);
      budget.add(budget.limit());
      refunds.add(() -> budget.add(-budget.limit()));
    }
  }

  private void spend(DescriptorBudget use) {
    for (int count = Integer.highestOneBit(DescriptorBudget.limit()); count > 0; count /= 2) {
      int taken = use.tryAcquire(count) ? count : 0;
      refunds.add(() -> DescriptorBudget.release(taken));
    }
  }

  @Override
  public void close() {
    refunds.forEach(Runnable::run);
    refunds.clear();
  }
}
