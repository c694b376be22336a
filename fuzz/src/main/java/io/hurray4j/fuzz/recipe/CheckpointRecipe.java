package io.hurray4j.fuzz.recipe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Writes the index of a sharded checkpoint, for a folder whose shards are always the same. */
public final class CheckpointRecipe {
  /** The sound shards, with their tensors. Some tensors are in two of them. */
  public static final Map<String, List<String>> SHARDS =
      Collections.unmodifiableMap(
          new TreeMap<>(
              Map.of(
                  "a", List.of("x", "y"),
                  "b", List.of("y", "z"),
                  "c", List.of("w"),
                  "sub/d", List.of("v", "x"))));

  /** A shard that lacks its last byte. */
  public static final String DAMAGED = "cut";

  /** A sound shard, with the tensor {@code x}, that is not in the folder. */
  public static final String OUTSIDE = "../outside";

  private static final List<String> ODD_NAMES =
      List.of(DAMAGED, OUTSIDE, "sub/../a", "/a", "sub", "missing", "", "a\\u0000", "a", "c");

  private CheckpointRecipe() {}

  public static byte[] write(Recipe recipe) {
    List<String> unlisted = new ArrayList<>(List.of("x", "y", "z", "w", "v"));
    StringJoiner places = new StringJoiner(",");
    for (int count = recipe.below(unlisted.size() + 1); count > 0; count--) {
      String tensor = unlisted.remove(recipe.below(unlisted.size()));
      String name = recipe.oneIn(16) ? recipe.pick(List.of("x", "u")) : tensor;
      places.add("\"" + name + "\":\"" + shardFor(tensor, recipe) + "\"");
    }
    String metadata = recipe.oneIn(2) ? "\"metadata\":{\"total_size\":7}," : "";
    return ("{" + metadata + "\"weight_map\":{" + places + "}}").getBytes(UTF_8);
  }

  private static String shardFor(String tensor, Recipe recipe) {
    if (recipe.oneIn(8)) {
      return recipe.pick(ODD_NAMES);
    }
    List<String> holders = new ArrayList<>(SHARDS.keySet());
    holders.removeIf(shard -> !SHARDS.getOrDefault(shard, List.of()).contains(tensor));
    return (recipe.oneIn(4) ? "./" : "") + recipe.pick(holders);
  }
}
