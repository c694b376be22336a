package io.hurray4j.formats;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.formats.SafetensorsFile.Entry;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Lays out a {@code .safetensors} file. */
final class SafetensorsEncoder {
  private record Stored(String name, String dtype, TensorDescriptor descriptor, ByteSource data) {}

  private SafetensorsEncoder() {}

  /** Returns the file as parts to write one after another. No tensor has been read by then. */
  static List<ByteSource> parts(List<Entry> entries, Map<String, String> metadata)
      throws IOException {
    Map<String, Stored> tensors = new LinkedHashMap<>();
    for (Entry entry : entries) {
      if (tensors.put(entry.name(), store(entry)) != null) {
        throw dense(entry).refusal("two tensors of one name");
      }
    }
    // With the widest elements first, each tensor is aligned to its own, and can be mapped.
    List<Stored> inOrder = new ArrayList<>(tensors.values());
    inOrder.sort(
        Comparator.comparingInt(tensor -> -Dense.itemBytes(tensor.descriptor().elementType())));
    Map<String, Long> starts = new HashMap<>();
    long end = 0;
    for (Stored tensor : inOrder) {
      starts.put(tensor.name(), end);
      end = Math.addExact(end, tensor.data().size());
    }
    List<ByteSource> parts = new ArrayList<>();
    parts.add(framed(header(tensors.values(), starts, metadata)));
    inOrder.forEach(tensor -> parts.add(tensor.data()));
    return parts;
  }

  private static Dense dense(Entry entry) {
    return new Dense(
        SafetensorsLayout.FORMAT, "tensor " + Text.quote(entry.name()), entry.descriptor());
  }

  private static Stored store(Entry entry) throws NotRepresentableException {
    Dense dense = dense(entry);
    ElementType type = entry.descriptor().elementType();
    String dtype = Dense.keyOf(SafetensorsLayout.TYPES, type);
    if (!dense.order().equals(Layout.ROW_MAJOR)) {
      throw dense.refusal("column-major (Fortran) order");
    } else if (dtype == null) {
      throw dense.refusal("the type " + type);
    } else if (entry.name().equals(SafetensorsLayout.METADATA)) {
      throw dense.refusal("that name, which it keeps for the metadata");
    }
    return new Stored(entry.name(), dtype, entry.descriptor(), dense.unpacked(entry.buffer()));
  }

  private static byte[] header(
      Collection<Stored> tensors, Map<String, Long> starts, Map<String, String> metadata)
      throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = new JsonFactory().createGenerator(text)) {
      json.writeStartObject();
      if (!metadata.isEmpty()) {
        json.writeObjectFieldStart(SafetensorsLayout.METADATA);
        for (Map.Entry<String, String> pair : metadata.entrySet()) {
          json.writeStringField(pair.getKey(), pair.getValue());
        }
        json.writeEndObject();
      }
      for (Stored tensor : tensors) {
        long start = requireNonNull(starts.get(tensor.name()));
        long[] sizes = tensor.descriptor().shape().toArray();
        json.writeObjectFieldStart(tensor.name());
        json.writeStringField(SafetensorsLayout.DTYPE, tensor.dtype());
        json.writeFieldName(SafetensorsLayout.SHAPE);
        json.writeArray(sizes, 0, sizes.length);
        json.writeFieldName(SafetensorsLayout.OFFSETS);
        json.writeArray(new long[] {start, start + tensor.data().size()}, 0, 2);
        json.writeEndObject();
      }
      json.writeEndObject();
    }
    return Text.encode(text.toString());
  }

  private static ByteSource framed(byte[] header) throws NotRepresentableException {
    if (header.length > SafetensorsLayout.MAX_HEADER_BYTES) {
      throw new NotRepresentableException(
          SafetensorsLayout.FORMAT
              + " cannot hold a header of "
              + header.length
              + " bytes; the most is "
              + SafetensorsLayout.MAX_HEADER_BYTES);
    }
    int length = header.length + Math.floorMod(-header.length, Long.BYTES);
    ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES + length).order(ByteOrder.LITTLE_ENDIAN);
    bytes.putLong(length).put(header);
    while (bytes.hasRemaining()) {
      bytes.put((byte) ' ');
    }
    return ByteSource.wrap(bytes.flip());
  }
}
