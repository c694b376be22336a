package io.hurray4j.formats;

import static io.hurray4j.formats.SafetensorsLayout.DTYPE;
import static io.hurray4j.formats.SafetensorsLayout.METADATA;
import static io.hurray4j.formats.SafetensorsLayout.OFFSETS;
import static io.hurray4j.formats.SafetensorsLayout.SHAPE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.formats.SafetensorsFile.Entry;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Reads and checks the header of a {@code .safetensors} file. */
final class SafetensorsDecoder {
  private static final byte[] LFS_POINTER = "version ".getBytes(UTF_8);

  private record Placed(Entry entry, long begin, long end) {}

  private final String header;
  private final JsonParser json;
  private final ByteSource data;
  private final long dataStart;
  private final List<Placed> tensors = new ArrayList<>();

  private SafetensorsDecoder(String header, JsonParser json, ByteSource source, long dataStart) {
    this.header = header;
    this.json = json;
    this.data = source.slice(dataStart, source.size() - dataStart);
    this.dataStart = dataStart;
  }

  /** Returns the tensors, and adds the metadata to {@code metadata}. */
  static List<Entry> read(ByteSource source, Limits limits, Map<String, String> metadata)
      throws IOException {
    long length = headerLength(source, limits);
    String header = Text.decode(Sources.read(source, Long.BYTES, length));
    if (header == null) {
      throw malformed(Long.BYTES, "the header is not UTF-8");
    }
    try (JsonParser json = SafetensorsLayout.JSON.createParser(header)) {
      SafetensorsDecoder decoder =
          new SafetensorsDecoder(header, json, source, Long.BYTES + length);
      decoder.readHeader(limits, metadata);
      decoder.checkCoverage();
      return decoder.tensors.stream().map(Placed::entry).toList();
    }
  }

  private static long headerLength(ByteSource source, Limits limits) throws IOException {
    if (source.size() < Long.BYTES) {
      throw malformed(source.size(), "the header's length needs 8 bytes; found " + source.size());
    }
    byte[] head = Sources.read(source, 0, Long.BYTES);
    long length = ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN).getLong();
    if (Arrays.equals(head, LFS_POINTER)) {
      throw malformed(0, "it is a Git LFS pointer; 'git lfs pull' fetches the real file");
    } else if (Long.compareUnsigned(length, limits.maxMetadataBytes()) > 0) {
      throw malformed(
          0,
          "the header has "
              + Long.toUnsignedString(length)
              + " bytes; the limit is "
              + limits.maxMetadataBytes());
    } else if (length > source.size() - Long.BYTES) {
      throw malformed(
          source.size(),
          "the header needs " + length + " bytes; found " + (source.size() - Long.BYTES));
    }
    return length;
  }

  private void readHeader(Limits limits, Map<String, String> metadata) throws IOException {
    try {
      expect(JsonToken.START_OBJECT, "the header must be a JSON object");
      while (json.nextToken() == JsonToken.FIELD_NAME) {
        String name = text();
        if (name.equals(METADATA)) {
          readMetadata(metadata);
        } else if (tensors.size() == limits.maxTensors()) {
          throw malformedHere("there are more tensors than the limit of " + limits.maxTensors());
        } else {
          tensors.add(readTensor(name));
        }
      }
      if (json.nextToken() != null) {
        throw malformedHere("only spaces may follow the header's object");
      }
    } catch (JsonEOFException e) {
      throw malformed(dataStart, "the header ends within its JSON");
    } catch (JsonProcessingException e) {
      // What follows the first clause is advice on how to configure the parser.
      String why = e.getOriginalMessage().split(":|, from | \\(for ", 2)[0];
      throw malformed(
          offsetOf(json.currentLocation().getCharOffset()),
          "the header is not sound JSON: "
              + Text.escape(why.substring(0, Math.min(why.length(), 200))));
    }
  }

  private void readMetadata(Map<String, String> metadata) throws IOException {
    if (json.nextToken() == JsonToken.VALUE_NULL) {
      return;
    } else if (!json.isExpectedStartObjectToken()) {
      throw malformedHere(METADATA + " must be an object");
    }
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      String key = text();
      expect(JsonToken.VALUE_STRING, "the metadata " + Text.quote(key) + " must be a string");
      metadata.put(key, text());
    }
  }

  private Placed readTensor(String name) throws IOException {
    String subject = "tensor " + Text.quote(name);
    String dtype = null;
    long[] sizes = null;
    long[] offsets = null;
    expect(JsonToken.START_OBJECT, subject + " must be an object");
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      switch (json.currentName()) {
        case DTYPE -> {
          expect(JsonToken.VALUE_STRING, "the dtype of " + subject + " must be a string");
          dtype = text();
        }
        case SHAPE -> sizes = numbers("the shape of " + subject);
        case OFFSETS -> offsets = numbers("the data_offsets of " + subject);
        default -> {
          json.nextToken();
          json.skipChildren();
        }
      }
    }
    if (dtype == null || sizes == null || offsets == null) {
      throw malformedHere(
          subject + " has no " + (dtype == null ? DTYPE : sizes == null ? SHAPE : OFFSETS));
    } else if (offsets.length != 2 || offsets[0] > offsets[1]) {
      throw malformedHere(
          "the data_offsets of " + subject + " must be a start and an end, in that order");
    }
    ElementType type = SafetensorsLayout.TYPES.get(dtype);
    if (type == null) {
      throw new NotRepresentableException(
          "Hurray has no type for the dtype " + Text.quote(dtype) + " of " + subject);
    }
    return place(name, type, Shape.of(sizes), offsets[0], offsets[1]);
  }

  private Placed place(String name, ElementType type, Shape shape, long begin, long end)
      throws IOException {
    String subject = "tensor " + Text.quote(name);
    BigInteger needed = Dense.storedBytes(type, shape);
    if (!BigInteger.valueOf(end - begin).equals(needed)) {
      throw malformedHere(
          subject
              + ", "
              + type
              + " "
              + shape
              + (needed == null
                  ? ", ends within a byte"
                  : ", needs " + needed + " bytes; its offsets span " + (end - begin)));
    } else if (end > data.size()) {
      throw malformed(
          dataStart + data.size(),
          "the file is cut short: "
              + subject
              + " needs "
              + end
              + " bytes of data; found "
              + data.size());
    }
    TensorDescriptor descriptor = Dense.describe(subject, type, shape, Layout.ROW_MAJOR);
    return new Placed(
        new Entry(name, descriptor, Dense.packed(type, data.slice(begin, end - begin))),
        begin,
        end);
  }

  private long[] numbers(String what) throws IOException {
    String rule = what + " must be a list of whole numbers from 0 to 2^63 - 1";
    long[] numbers = new long[Shape.MAX_RANK];
    int count = 0;
    expect(JsonToken.START_ARRAY, rule);
    while (json.nextToken() != JsonToken.END_ARRAY) {
      if (!json.isExpectedNumberIntToken()
          || json.getNumberType() == JsonParser.NumberType.BIG_INTEGER
          || json.getLongValue() < 0) {
        throw malformedHere(rule);
      } else if (count == numbers.length) {
        throw new NotRepresentableException(
            "Hurray cannot hold " + what + ": it has more than " + count + " numbers");
      }
      numbers[count++] = json.getLongValue();
    }
    return Arrays.copyOf(numbers, count);
  }

  // Bytes that no tensor owns could make the file mean something else to another reader.
  private void checkCoverage() throws MalformedFileException {
    List<Placed> inOrder = new ArrayList<>(tensors);
    inOrder.sort(Comparator.comparingLong(Placed::begin).thenComparingLong(Placed::end));
    long covered = 0;
    for (Placed tensor : inOrder) {
      if (tensor.begin() != covered) {
        String fault =
            tensor.begin() < covered ? " overlaps the one before it" : " has a gap before it";
        throw malformed(
            dataStart + Math.min(covered, tensor.begin()),
            "tensor " + Text.quote(tensor.entry().name()) + fault);
      }
      covered = tensor.end();
    }
    if (covered != data.size()) {
      throw malformed(
          dataStart + covered, (data.size() - covered) + " bytes follow the last tensor");
    }
  }

  private String text() throws IOException {
    String text = json.getText();
    if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw malformedHere(Text.quote(text) + " has half a surrogate pair, which is not text");
    }
    return text;
  }

  private void expect(JsonToken token, String rule) throws IOException {
    if (json.nextToken() != token) {
      throw malformedHere(rule);
    }
  }

  private MalformedFileException malformedHere(String why) {
    return malformed(offsetOf(json.currentTokenLocation().getCharOffset()), why);
  }

  private long offsetOf(long character) {
    int end = (int) Math.max(0, Math.min(character, header.length()));
    return (long) Long.BYTES + header.substring(0, end).getBytes(UTF_8).length;
  }

  private static MalformedFileException malformed(long offset, String why) {
    return new MalformedFileException(SafetensorsLayout.FORMAT, offset, why);
  }
}
