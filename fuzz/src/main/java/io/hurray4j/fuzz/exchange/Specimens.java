package io.hurray4j.fuzz.exchange;

import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** The specimens of one exchange, and the received ones that an application still holds. */
final class Specimens {
  /** A share of what was received. */
  record Held(Specimen specimen, List<Tensor> parts) {}

  private final Oracle oracle;
  private final List<Specimen> all = new CopyOnWriteArrayList<>();
  private final List<Held> held = new ArrayList<>();

  Specimens(Oracle oracle) {
    this.oracle = oracle;
  }

  Specimen draw(Recipe recipe) {
    all.add(Specimen.draw(all.size(), recipe, oracle));
    return all.getLast();
  }

  /** Returns a new vector in {@code home}, which the caller closes. */
  Held vector(long byteSize, Specimen.Storage home) {
    all.add(Specimen.vector(all.size(), byteSize));
    return new Held(all.getLast(), all.getLast().make(home));
  }

  /** Returns the specimen whose number follows the last slash of a key or a name. */
  Optional<Specimen> namedBy(String key) {
    String number = key.substring(key.lastIndexOf('/') + 1);
    return all.stream().filter(each -> number.equals(Integer.toString(each.number()))).findAny();
  }

  /** Returns the specimens that {@code parts} may be, and holds a share. Empty ones look alike. */
  List<Specimen> receive(List<Tensor> parts) {
    List<Specimen> alike = all.stream().filter(specimen -> specimen.matches(parts)).toList();
    oracle.checkIfHonest(!alike.isEmpty(), "what arrives has the values that were sent", parts);
    if (!alike.isEmpty()) {
      hold(alike.getFirst(), parts);
    }
    return alike;
  }

  /** Checks that {@code parts} are the specimen that a key or a name gives, and holds a share. */
  void receive(String key, List<Tensor> parts) {
    Optional<Specimen> named = namedBy(key).filter(specimen -> specimen.matches(parts));
    if (named.isPresent()) {
      hold(named.get(), parts);
    } else {
      oracle.checkIfHonest(false, "a tensor arrives under its own name", key, receive(parts));
    }
  }

  private synchronized void hold(Specimen specimen, List<Tensor> parts) {
    held.add(new Held(specimen, share(parts)));
  }

  /** Returns another share of something held, to be sent on. */
  synchronized Optional<Held> shareHeld(int choice) {
    return held.isEmpty()
        ? Optional.empty()
        : Optional.of(held.get(choice % held.size()))
            .map(one -> new Held(one.specimen, share(one.parts)));
  }

  synchronized void release(int choice) {
    if (!held.isEmpty()) {
      Held one = held.remove(choice % held.size());
      oracle.checkIfHonest(
          one.specimen.matches(one.parts), "a tensor that is held keeps its values", one.specimen);
      one.parts.forEach(Tensor::close);
    }
  }

  synchronized void releaseAll() {
    while (!held.isEmpty()) {
      release(0);
    }
  }

  private static List<Tensor> share(List<Tensor> parts) {
    return parts.stream().map(Tensor::share).toList();
  }
}
