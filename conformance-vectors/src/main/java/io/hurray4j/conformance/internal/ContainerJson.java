package io.hurray4j.conformance.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.StreamWriter;
import io.hurray4j.codec.TensorDescriptor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Streams and files. */
final class ContainerJson {
  private ContainerJson() {}

  static ObjectNode decodeStream(byte[] bytes) throws IOException {
    ObjectNode json = JsonLines.object();
    ArrayNode tensors = json.putArray("tensors");
    StreamReader reader = StreamReader.wrap(ByteSource.wrap(bytes).newChannel(), Limits.defaults());
    for (TensorDescriptor tensor = reader.next(); tensor != null; tensor = reader.next()) {
      ArrayNode data =
          tensors.addObject().<ObjectNode>setAll(DescriptorJson.write(tensor)).putArray("data");
      for (int i = 0; i < tensor.buffers().size(); i++) {
        data.add(hex(reader.nextBuffer()));
      }
    }
    return json;
  }

  static byte[] encodeStream(Fields stream) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    StreamWriter writer = StreamWriter.wrap(Channels.newChannel(out));
    for (Fields tensor : stream.each("tensors", Fields::object)) {
      writer.write(DescriptorJson.read(tensor), data(tensor));
    }
    writer.finish();
    return out.toByteArray();
  }

  static ObjectNode decodeFile(byte[] bytes) throws IOException {
    try (HurrayFile file = HurrayFile.open(ByteSource.wrap(bytes), Limits.defaults())) {
      ObjectNode json = JsonLines.object().put("data_buffer_alignment", file.dataAlignment());
      ArrayNode tensors = json.putArray("tensors");
      for (HurrayFile.Entry entry : file.entries()) {
        ObjectNode tensor = DescriptorJson.write(entry.descriptor()).put("name", entry.name());
        ArrayNode data = tensor.putArray("data");
        for (int i = 0; i < entry.bufferOffsets().size(); i++) {
          data.add(hex(file.buffer(entry, i).newChannel()));
        }
        tensors.add(tensor);
      }
      ArrayNode pairs = json.putArray("kv");
      file.metadata().forEach((key, value) -> writePair(value, pairs.addObject().put("key", key)));
      return json;
    }
  }

  static byte[] encodeFile(Fields file) throws IOException {
    Map<String, MetadataValue> metadata = new LinkedHashMap<>();
    for (Fields pair : file.each("kv", Fields::object)) {
      metadata.put(pair.text("key"), readValue(type(pair, "value_tag"), pair, "value"));
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    var options =
        new HurrayFileWriter.Options(metadata, file.int32("data_buffer_alignment"), false);
    try (HurrayFileWriter writer = HurrayFileWriter.wrap(Channels.newChannel(out), options)) {
      for (Fields tensor : file.each("tensors", Fields::object)) {
        writer.write(tensor.text("name"), DescriptorJson.read(tensor), data(tensor));
      }
      writer.commit();
    }
    return out.toByteArray();
  }

  private static String hex(ReadableByteChannel buffer) throws IOException {
    return HexFormat.of().formatHex(Channels.newInputStream(buffer).readAllBytes());
  }

  private static List<ByteSource> data(Fields tensor) {
    return tensor.each("data", Fields::bytes).stream().map(ByteSource::wrap).toList();
  }

  private static void writePair(MetadataValue value, ObjectNode json) {
    json.put("value_tag", value.type().toByte()).set("value", writeValue(value));
    if (value instanceof MetadataValue.Array array) {
      json.put("element_tag", array.elementType().toByte());
    }
  }

  private static JsonNode writeValue(MetadataValue value) {
    return switch (value) {
      case MetadataValue.Utf8(String text) -> TextNode.valueOf(text);
      case MetadataValue.Int64(long n) -> TextNode.valueOf(Long.toString(n));
      case MetadataValue.Uint64(long n) -> TextNode.valueOf(Long.toUnsignedString(n));
      case MetadataValue.Float64(double x) -> JsonLines.real(x);
      case MetadataValue.Bool(boolean truth) -> BooleanNode.valueOf(truth);
      case MetadataValue.Binary(OpaqueBytes bytes) -> TextNode.valueOf(bytes.toString());
      case MetadataValue.Array array ->
          JsonNodeFactory.instance
              .arrayNode()
              .addAll(array.values().stream().map(ContainerJson::writeValue).toList());
    };
  }

  private static MetadataValue readValue(MetadataValue.Type type, Fields json, String key) {
    return switch (type) {
      case STRING -> new MetadataValue.Utf8(json.text(key));
      case INT64 -> new MetadataValue.Int64(json.signed(key));
      case UINT64 -> new MetadataValue.Uint64(json.unsigned(key));
      case FLOAT64 -> new MetadataValue.Float64(json.real(key));
      case BOOL -> new MetadataValue.Bool(json.bool(key));
      case BYTES -> new MetadataValue.Binary(OpaqueBytes.copyOf(json.bytes(key)));
      case ARRAY -> {
        MetadataValue.Type element = type(json, "element_tag");
        yield new MetadataValue.Array(
            element, json.each(key, (each, ignored) -> readValue(element, each, key)));
      }
    };
  }

  private static MetadataValue.Type type(Fields pair, String key) {
    return pair.tagged(key, MetadataValue.Type.values(), MetadataValue.Type::toByte);
  }
}
