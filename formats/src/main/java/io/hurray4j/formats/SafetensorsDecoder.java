package io.hurray4j.formats;

import static io.hurray4j.formats.SafetensorsLayout.DTYPE;
import static io.hurray4j.formats.SafetensorsLayout.METADATA;
import static io.hurray4j.formats.SafetensorsLayout.OFFSETS;
import static io.hurray4j.formats.SafetensorsLayout.SHAPE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.formats.SafetensorsFile.Entry;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and checks the header of a {@code .safetensors} file. */
final class SafetensorsDecoder {
  // What is often found under a checkpoint's name, by its first bytes in Latin-1.
  private static final Map<String, String> LOOKALIKES =
      Map.of(
          "version ",
          "it is a Git LFS pointer; 'git lfs pull' fetches the real file",
          "../../bl",
          "it is a symbolic link that was saved as text; copy the blob that it names",
          "<!DOCTYP",
          "it is a web page; download the file again",
          "<!doctyp",
          "it is a web page; download the file again",
          "\0".repeat(Long.BYTES),
          "it starts with zeros; its download or its save did not finish");

  // An entry, its slice and its span, and their places in a list and a map.
  private static final int TENSOR_BYTES = 104 + HeapBudget.MAP_ENTRY_BYTES;

  /**
   * What a header says, in its order.
   *
   * @param refused why each tensor that Hurray cannot represent is not among {@code tensors}
   */
  record Header(
      Map<String, Entry> tensors, Map<String, String> refused, Map<String, String> metadata) {}

  /** The bytes of the data that a tensor owns. */
  private record Span(String name, long begin, long end) {}

  /** The members of a tensor's object, as far as they have been read. */
  private static final class Fields {
    @Nullable String dtype;
    long @Nullable [] sizes;
    long @Nullable [] offsets;
  }

  private final JsonSection json;
  private final ByteSource data;
  private final long dataStart;
  private final int maxTensors;
  private final Header header =
      new Header(new LinkedHashMap<>(), new LinkedHashMap<>(), new LinkedHashMap<>());
  private final List<Span> spans = new ArrayList<>();
  private boolean metadataSeen;

  private SafetensorsDecoder(ByteSource source, Limits limits, HeapBudget heap) throws IOException {
    long length = headerLength(source, limits);
    this.dataStart = Long.BYTES + length;
    this.data = source.slice(dataStart, source.size() - dataStart);
    this.json =
        new JsonSection(
            SafetensorsLayout.FORMAT,
            "the header",
            source.slice(Long.BYTES, length),
            Long.BYTES,
            heap);
    this.maxTensors = maxTensors(limits);
  }

  static Header read(ByteSource source, Limits limits, HeapBudget heap) throws IOException {
    SafetensorsDecoder decoder = new SafetensorsDecoder(source, limits, heap);
    decoder.json.readAll(decoder::readMember);
    decoder.checkCoverage();
    return decoder.header;
  }

  // The default limits were chosen for Hurray files. This format's own library reads more.
  static int maxHeaderBytes(Limits limits) {
    int given = limits.maxMetadataBytes();
    return given == Limits.defaults().maxMetadataBytes()
        ? SafetensorsLayout.MAX_HEADER_BYTES
        : given;
  }

  static int maxTensors(Limits limits) {
    int given = limits.maxTensors();
    return given == Limits.defaults().maxTensors() ? Integer.MAX_VALUE : given;
  }

  private static long headerLength(ByteSource source, Limits limits) throws IOException {
    if (source.size() < Long.BYTES) {
      throw malformed(source.size(), "the header's length needs 8 bytes; found " + source.size());
    }
    byte[] head = Sources.read(source, 0, Long.BYTES);
    long length = ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN).getLong();
    String lookalike = LOOKALIKES.get(new String(head, ISO_8859_1));
    if (lookalike != null) {
      throw malformed(0, lookalike);
    } else if (Long.compareUnsigned(length, maxHeaderBytes(limits)) > 0) {
      throw malformed(
          0,
          "the header has "
              + Long.toUnsignedString(length)
              + " bytes; the limit is "
              + maxHeaderBytes(limits));
    } else if (length > source.size() - Long.BYTES) {
      throw malformed(
          source.size(),
          "the header needs " + length + " bytes; found " + (source.size() - Long.BYTES));
    }
    return length;
  }

  private void readMember(String name) throws IOException {
    if (name.equals(METADATA)) {
      json.requireNew(name, metadataSeen);
      metadataSeen = true;
      json.readObject(METADATA + " must be an object", true, this::readMetadata);
    } else if (spans.size() == maxTensors) {
      throw json.malformed("there are more tensors than the limit of " + maxTensors);
    } else {
      json.requireNew(name, header.tensors.containsKey(name) || header.refused.containsKey(name));
      readTensor(name);
    }
  }

  private void readMetadata(String key) throws IOException {
    json.requireNew(key, header.metadata.containsKey(key));
    String value = json.readString("the metadata " + Text.quote(key) + " must be a string");
    json.keep(
        2L * HeapBudget.MAP_ENTRY_BYTES + HeapBudget.bytesOf(key) + HeapBudget.bytesOf(value));
    header.metadata.put(key, value);
  }

  private void readTensor(String name) throws IOException {
    String subject = "tensor " + Text.quote(name);
    Fields fields = new Fields();
    json.readObject(
        subject + " must be an object", false, field -> readField(subject, field, fields));
    String dtype = fields.dtype;
    long[] sizes = fields.sizes;
    long[] offsets = fields.offsets;
    if (dtype == null || sizes == null || offsets == null) {
      throw json.malformed(
          subject + " has no " + (dtype == null ? DTYPE : sizes == null ? SHAPE : OFFSETS));
    } else if (offsets.length != 2 || offsets[0] > offsets[1]) {
      throw json.malformed(
          "the data_offsets of " + subject + " must be a start and an end, in that order");
    }
    Span span = new Span(name, offsets[0], offsets[1]);
    spans.add(span);
    json.keep(TENSOR_BYTES + HeapBudget.bytesOf(name));
    try {
      TensorDescriptor descriptor = describe(subject, dtype, sizes, span.end - span.begin);
      json.keep(HeapBudget.bytesOf(descriptor));
      header.tensors.put(
          name, new Entry(name, descriptor, Dense.packed(descriptor.elementType(), slice(span))));
    } catch (NotRepresentableException e) {
      slice(span); // Its bytes must be there all the same.
      String why = String.valueOf(e.getMessage());
      json.keep(HeapBudget.bytesOf(why));
      header.refused.put(name, why);
    }
  }

  private void readField(String subject, String field, Fields fields) throws IOException {
    switch (field) {
      case DTYPE -> {
        json.requireNew(field, fields.dtype != null);
        fields.dtype = json.readString("the dtype of " + subject + " must be a string");
      }
      case SHAPE -> {
        json.requireNew(field, fields.sizes != null);
        fields.sizes = json.readNumbers("the shape of " + subject, Shape.MAX_RANK + 1);
      }
      case OFFSETS -> {
        json.requireNew(field, fields.offsets != null);
        fields.offsets = json.readNumbers("the data_offsets of " + subject, 3);
      }
      default -> json.skipValue();
    }
  }

  private TensorDescriptor describe(String subject, String dtype, long[] sizes, long storedBytes)
      throws IOException {
    ElementType type = SafetensorsLayout.TYPES.get(dtype);
    if (type == null) {
      throw new NotRepresentableException(
          "Hurray has no type for the dtype " + Text.quote(dtype) + " of " + subject);
    } else if (sizes.length > Shape.MAX_RANK) {
      throw new NotRepresentableException(
          "Hurray cannot hold the shape of "
              + subject
              + ": it has more than "
              + Shape.MAX_RANK
              + " numbers");
    }
    Shape shape = Shape.of(sizes);
    BigInteger needed = Dense.storedBytes(type, shape);
    if (!BigInteger.valueOf(storedBytes).equals(needed)) {
      throw json.malformed(
          subject
              + ", "
              + type
              + " "
              + shape
              + (needed == null
                  ? ", ends within a byte"
                  : ", needs " + needed + " bytes; its offsets span " + storedBytes));
    }
    return Dense.describe(subject, type, shape, Layout.ROW_MAJOR);
  }

  private ByteSource slice(Span span) throws MalformedFileException {
    if (span.end > data.size()) {
      throw malformed(
          dataStart + data.size(),
          "the file is cut short: tensor "
              + Text.quote(span.name)
              + " needs "
              + span.end
              + " bytes of data; found "
              + data.size());
    }
    return data.slice(span.begin, span.end - span.begin);
  }

  // Bytes that no tensor owns could make the file mean something else to another reader.
  private void checkCoverage() throws MalformedFileException {
    spans.sort(Comparator.comparingLong(Span::begin).thenComparingLong(Span::end));
    long covered = 0;
    for (Span tensor : spans) {
      if (tensor.begin() != covered) {
        String fault =
            tensor.begin() < covered ? " overlaps the one before it" : " has a gap before it";
        throw malformed(
            dataStart + Math.min(covered, tensor.begin()),
            "tensor " + Text.quote(tensor.name()) + fault);
      }
      covered = tensor.end();
    }
    if (covered != data.size()) {
      throw malformed(
          dataStart + covered, (data.size() - covered) + " bytes follow the last tensor");
    }
  }

  private static MalformedFileException malformed(long offset, String why) {
    return new MalformedFileException(SafetensorsLayout.FORMAT, offset, why);
  }
}
