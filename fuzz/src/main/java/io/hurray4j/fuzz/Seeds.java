package io.hurray4j.fuzz;

import io.hurray4j.conformance.Vector;
import io.hurray4j.fuzz.recipe.ArrayRecipe;
import io.hurray4j.fuzz.recipe.CheckpointRecipe;
import io.hurray4j.fuzz.recipe.ConversationRecipe;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.fuzz.targets.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;

/** The starting corpus: the conformance vectors, and recipes drawn from a fixed seed. */
final class Seeds {
  private static final int RECIPES = 100;

  private Seeds() {}

  static List<byte[]> of(Target target, Path root) throws IOException {
    List<byte[]> seeds = new ArrayList<>(recipes(0, RECIPES));
    seeds.addAll(
        switch (target) {
          case HANDLE -> vectors("handle", "table");
          case DESCRIPTOR -> vectors("descriptor");
          case PYTHON -> vectors("descriptor", "conversation", "client");
          case STREAM -> vectors("stream");
          case FILE -> vectors("file");
          case HEX -> contents(root.resolve("formats/src/test/resources/dumps"));
          case BUFFER, RING -> List.of();
          case EXCHANGE -> exchanges();
          case SESSION -> vectors("conversation", "client");
          case ENVELOPE -> written(ConversationRecipe::writeLending);
          case NPY -> written(ArrayRecipe::writeNpy);
          case SAFETENSORS -> written(ArrayRecipe::writeSafetensors);
          case CHECKPOINT -> written(CheckpointRecipe::write);
        });
    return seeds;
  }

  /** Returns random recipes, the same for the same seed. */
  static List<byte[]> recipes(long seed, int count) {
    Random random = new Random(seed);
    List<byte[]> recipes = new ArrayList<>();
    while (recipes.size() < count) {
      byte[] recipe = new byte[16 << random.nextInt(5)];
      random.nextBytes(recipe);
      recipe[0] = Recipe.MARK;
      recipes.add(recipe);
    }
    return recipes;
  }

  // An exchange has no mark, and needs about 200 bytes to get past its options and take its steps.
  private static List<byte[]> exchanges() {
    Random random = new Random(0);
    List<byte[]> exchanges = new ArrayList<>();
    while (exchanges.size() < RECIPES) {
      exchanges.add(new byte[200 + random.nextInt(300)]);
      random.nextBytes(exchanges.getLast());
    }
    return exchanges;
  }

  private static List<byte[]> vectors(String... kinds) {
    return Vector.all().stream()
        .filter(vector -> List.of(kinds).contains(vector.kind()))
        .map(Vector::bytes)
        .toList();
  }

  private static List<byte[]> written(Function<Recipe, byte[]> writer) {
    return recipes(0, RECIPES).stream().map(recipe -> Recipe.expand(recipe, writer)).toList();
  }

  private static List<byte[]> contents(Path folder) throws IOException {
    List<byte[]> contents = new ArrayList<>();
    for (Path file : Corpus.filesIn(folder)) {
      contents.add(Files.readAllBytes(file));
    }
    return contents;
  }
}
