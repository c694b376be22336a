package io.hurray4j.cli.files;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import org.jspecify.annotations.Nullable;

/** Limits what a command keeps for the items of one input: their number, and their heap. */
public final class ItemLimit {
  private final HeapBudget heap = new HeapBudget(Limits.defaults());
  private int unnamed;

  /**
   * Counts one item.
   *
   * @param name null unless the item is from a file's index, whose reader has limited their number
   * @param heapBytes about how much heap is kept for it, apart from its name
   */
  public void add(@Nullable String name, long heapBytes) throws CommandException {
    int most = Limits.defaults().maxTensors();
    if (name == null && ++unnamed > most) {
      throw exceeded("this command takes at most " + most + " items");
    } else if (!heap.take(heapBytes)) {
      throw exceeded(heap.refusal("this many items"));
    }
  }

  public static CommandException exceeded(String why) {
    return CommandException.invalid(Rule.LIMIT_EXCEEDED + ": " + why);
  }
}
