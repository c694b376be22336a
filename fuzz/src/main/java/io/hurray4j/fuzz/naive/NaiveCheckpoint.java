package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Refused.require;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Works out which shard supplies each tensor of a checkpoint, without looking at any file. */
public final class NaiveCheckpoint {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY);

  private NaiveCheckpoint() {}

  /**
   * Returns each tensor's shard.
   *
   * @param folder the sound shards beside the index, with the names of their tensors
   */
  public static Map<String, String> read(byte[] index, Map<String, List<String>> folder) {
    Map<String, String> listed = new HashMap<>();
    weightMap(new In(index).text(index.length).replaceFirst("^\uFEFF", ""))
        .forEachEntry((tensor, shard) -> listed.put(tensor, plainName(shard)));
    listed.forEach(
        (tensor, shard) ->
            require(folder.getOrDefault(shard, List.of()).contains(tensor), "the shard has it"));

    Map<String, String> all = new HashMap<>(listed);
    for (String shard : Set.copyOf(listed.values())) {
      for (String tensor : folder.getOrDefault(shard, List.of())) {
        require(
            listed.containsKey(tensor) || all.put(tensor, shard) == null,
            "a tensor that is not listed is in one shard");
      }
    }
    return all;
  }

  private static JsonNode weightMap(String text) {
    List<JsonNode> maps = new ArrayList<>();
    try (JsonParser json = JSON.createParser(text)) {
      require(json.nextToken() == JsonToken.START_OBJECT, "the index is an object");
      while (json.nextToken() == JsonToken.FIELD_NAME) {
        String name = NaiveSafetensors.text(json.currentName());
        json.nextToken();
        if (name.equals("weight_map")) {
          maps.add(JSON.readTree(json));
        } else {
          json.skipChildren();
        }
      }
      require(json.nextToken() == null, "nothing follows the object");
    } catch (IOException e) {
      throw new Refused("the index is JSON");
    }
    require(maps.size() == 1 && maps.getFirst().isObject(), "there is one map of weights");
    return maps.getFirst();
  }

  private static String plainName(JsonNode shard) {
    String name = NaiveSafetensors.text(shard.textValue());
    require(!name.startsWith("/"), "a shard's name is relative");
    return Stream.of(name.split("/", -1))
        .filter(part -> !part.isEmpty() && !part.equals("."))
        .collect(joining("/"));
  }
}
