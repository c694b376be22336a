package io.hurray4j.runtime.contract;

import java.util.function.Consumer;

/** Collects the checks of the contract for one memory class. */
interface Cases {
  void add(String name, Consumer<Trial> body);
}
