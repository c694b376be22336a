package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Refused.require;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@code .safetensors} file holds, read through a whole JSON tree. */
public record NaiveSafetensors(Map<String, NaiveArray> tensors, Map<String, String> metadata) {
  /** The names of the types, in the format's own words. */
  public static final List<String> DTYPES =
      List.of(
          "U8", "BOOL", "I8", "I16", "I32", "I64", "U16", "U32", "U64", "F4", "F6_E2M3", "F6_E3M2",
          "F8_E4M3", "F8_E5M2", "F8_E8M0", "BF16", "F16", "F32", "F64", "C64");

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  public static NaiveSafetensors read(byte[] bytes) {
    In in = new In(bytes);
    JsonNode header = tree(in.text(in.u64()));
    byte[] data = in.take(in.remaining());
    require(header.isObject(), "the header is an object");

    NaiveSafetensors file = new NaiveSafetensors(new LinkedHashMap<>(), new LinkedHashMap<>());
    List<long[]> ranges = new ArrayList<>();
    for (Map.Entry<String, JsonNode> member : header.properties()) {
      JsonNode value = member.getValue();
      if (member.getKey().equals("__metadata__")) {
        require(value.isObject() || value.isNull(), "the metadata is an object");
        value.forEachEntry((key, text) -> file.metadata.put(text(key), text(text.textValue())));
        continue;
      }
      long[] range =
          numbers(value.path("data_offsets")).stream()
              .mapToLong(n -> n.bitLength() < 32 ? n.longValue() : -1)
              .toArray();
      require(range.length == 2 && range[0] <= range[1], "the offsets are a start and an end");
      byte[] elements = In.range(data, range[0], range[1] - range[0]).take(range[1] - range[0]);
      ElementType type = type(text(value.path("dtype").textValue()));
      file.tensors.put(
          text(member.getKey()),
          NaiveArray.of(type, numbers(value.path("shape")), Layout.ROW_MAJOR, elements));
      ranges.add(range);
    }
    ranges.add(new long[] {data.length, data.length});
    ranges.sort(Arrays::compare);
    for (int i = 0; i < ranges.size(); i++) {
      require(ranges.get(i)[0] == (i == 0 ? 0 : ranges.get(i - 1)[1]), "the tensors tile the data");
    }
    return file;
  }

  public static ElementType type(String dtype) {
    require(DTYPES.contains(dtype), "the dtype is a listed one");
    return ElementType.Named.valueOf(
        dtype
            .replace("F4", "F4_E2M1")
            .replace("I", "INT")
            .replace("U", "UINT")
            .replace("F", "FLOAT")
            .replace("C", "COMPLEX"));
  }

  private static JsonNode tree(String json) {
    try {
      return JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new Refused("the header is JSON");
    }
  }

  private static List<BigInteger> numbers(JsonNode list) {
    require(
        list.isArray() && list.valueStream().allMatch(JsonNode::isIntegralNumber),
        "a list holds whole numbers");
    return list.valueStream().map(JsonNode::bigIntegerValue).toList();
  }

  static String text(@Nullable String text) {
    if (text == null || !StandardCharsets.UTF_8.newEncoder().canEncode(text)) {
      throw new Refused("the value is text");
    }
    return text;
  }
}
