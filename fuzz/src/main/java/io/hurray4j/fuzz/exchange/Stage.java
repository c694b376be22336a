package io.hurray4j.fuzz.exchange;

import io.hurray4j.fuzz.recipe.Recipe;

/** What all the parties of one exchange share. */
record Stage(Recipe recipe, Oracle oracle, Specimens specimens, Homes homes, Transfers transfers) {
  Stage(Recipe recipe, Oracle oracle) {
    this(recipe, oracle, new Specimens(oracle), new Homes(oracle), new Transfers(oracle));
  }
}
