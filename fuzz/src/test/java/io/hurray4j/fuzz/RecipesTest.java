package io.hurray4j.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.fuzz.naive.Context;
import io.hurray4j.fuzz.naive.NaiveCheckpoint;
import io.hurray4j.fuzz.recipe.CheckpointRecipe;
import io.hurray4j.fuzz.recipe.DescriptorRecipe;
import io.hurray4j.fuzz.recipe.FileRecipe;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.fuzz.recipe.SequenceRecipe;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Recipes that were nearly all valid, or nearly all refused, would test little. */
class RecipesTest {
  private static final Validator VALIDATOR = Context.CODEC.withDeepCheck().validator();

  private static List<byte[]> written(Function<Recipe, byte[]> writer) {
    return Seeds.recipes(2, 300).stream().map(recipe -> Recipe.expand(recipe, writer)).toList();
  }

  @Test
  void descriptorsAreOftenValidAndOftenNot() {
    assertThat(written(DescriptorRecipe::write))
        .filteredOn(wire -> VALIDATOR.validateDescriptor(ByteBuffer.wrap(wire)).isValid())
        .hasSizeBetween(60, 240);
  }

  @Test
  void checkpointsAreOftenValidAndOftenNot() {
    assertThat(written(CheckpointRecipe::write))
        .filteredOn(
            index ->
                catchThrowable(() -> NaiveCheckpoint.read(index, CheckpointRecipe.SHARDS)) == null)
        .hasSizeBetween(60, 240);
  }

  @Test
  void streamsAndFilesAreOftenValidAndOftenNot() throws IOException {
    int streams = 0;
    int files = 0;
    for (byte[] wire : written(SequenceRecipe::writeStream)) {
      streams += VALIDATOR.validateStream(ByteSource.wrap(wire), ignored -> {}) ? 1 : 0;
    }
    for (byte[] wire : written(FileRecipe::write)) {
      files += VALIDATOR.validateFile(ByteSource.wrap(wire), ignored -> {}) ? 1 : 0;
    }

    assertThat(List.of(streams, files)).allSatisfy(valid -> assertThat(valid).isBetween(45, 240));
  }
}
