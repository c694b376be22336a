package io.hurray4j.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Map;

/**
 * Reads the JSON object in a range of a file as a stream, so that the text is never held whole.
 * Every fault becomes a {@link MalformedFileException} with its offset in the file.
 */
final class JsonSection {
  // The parser holds a string as characters, and copies it twice.
  private static final int PARSING_BYTES_FOR_EACH_CHARACTER = 4;

  /** Reads the value of one member of an object. */
  interface MemberReader {
    void read(String name) throws IOException;
  }

  private final String format;
  private final String subject;
  private final ByteSource bytes;
  private final long start;
  private final HeapBudget heap;
  private final JsonParser json;

  /**
   * Prepares to read {@code bytes}, which lie at {@code start} in their file.
   *
   * @param subject what the JSON is, for messages
   */
  JsonSection(String format, String subject, ByteSource bytes, long start, HeapBudget heap)
      throws IOException {
    this.format = format;
    this.subject = subject;
    this.bytes = bytes;
    this.start = start;
    this.heap = heap;
    int longest =
        (int) Math.min(Integer.MAX_VALUE, heap.remaining() / PARSING_BYTES_FOR_EACH_CHARACTER);
    this.json =
        JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(
                StreamReadConstraints.builder()
                    .maxNameLength(longest)
                    .maxStringLength(longest)
                    .build())
            .build()
            .createParser(Channels.newReader(bytes.newChannel(), UTF_8));
  }

  /** Reads the whole section, which is one object. */
  void readAll(MemberReader members) throws IOException {
    try (json) {
      readObject(subject + " must be a JSON object", false, members);
      if (json.nextToken() != null) {
        throw malformed("only spaces may follow " + subject + "'s object");
      }
    } catch (CharacterCodingException e) {
      throw new MalformedFileException(format, start, subject + " is not UTF-8");
    } catch (JsonEOFException e) {
      throw new MalformedFileException(
          format, start + bytes.size(), subject + " ends within its JSON");
    } catch (JsonProcessingException e) {
      // What follows the first clause is advice on how to configure the parser.
      String why = e.getOriginalMessage().split(":|, from | \\(for ", 2)[0];
      if (e instanceof StreamConstraintsException && why.matches("(Name|String value) length.*")) {
        throw tooLarge();
      }
      throw malformedAt(
          json.currentLocation().getCharOffset(),
          subject
              + " is not sound JSON: "
              + Text.escape(why.substring(0, Math.min(why.length(), 200))));
    }
  }

  /** Reads the next value, which must be an object, or else null if that is allowed. */
  void readObject(String rule, boolean mayBeNull, MemberReader members) throws IOException {
    if (json.nextToken() == JsonToken.VALUE_NULL && mayBeNull) {
      return;
    } else if (!json.isExpectedStartObjectToken()) {
      throw malformed(rule);
    }
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      members.read(text());
    }
  }

  String readString(String rule) throws IOException {
    if (json.nextToken() != JsonToken.VALUE_STRING) {
      throw malformed(rule);
    }
    return text();
  }

  /** Reads a list of whole numbers, and returns the first {@code most} of them. */
  long[] readNumbers(String what, int most) throws IOException {
    String rule = what + " must be a list of whole numbers from 0 to 2^63 - 1";
    long[] numbers = new long[most];
    int count = 0;
    if (json.nextToken() != JsonToken.START_ARRAY) {
      throw malformed(rule);
    }
    while (json.nextToken() != JsonToken.END_ARRAY) {
      if (!json.isExpectedNumberIntToken()
          || json.getNumberType() == JsonParser.NumberType.BIG_INTEGER
          || json.getLongValue() < 0) {
        throw malformed(rule);
      } else if (count < most) {
        numbers[count++] = json.getLongValue();
      }
    }
    return Arrays.copyOf(numbers, count);
  }

  /**
   * Reads the members of the next value as text, and skips a value that is no object. A member that
   * is not a string is given as its JSON.
   */
  void readTexts(Map<String, String> texts) throws IOException {
    if (json.nextToken() != JsonToken.START_OBJECT) {
      json.skipChildren();
      return;
    }
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      String name = json.getText();
      String value = json.nextToken() == JsonToken.VALUE_STRING ? json.getText() : readJson();
      keep(2L * HeapBudget.MAP_ENTRY_BYTES + HeapBudget.bytesOf(name) + HeapBudget.bytesOf(value));
      texts.put(withoutHalfSurrogates(name), withoutHalfSurrogates(value));
    }
  }

  private static String withoutHalfSurrogates(String text) {
    return new String(text.getBytes(UTF_8), UTF_8);
  }

  private String readJson() throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = new JsonFactory().createGenerator(text)) {
      int depth = 0;
      do {
        JsonToken token = json.currentToken();
        keep(PARSING_BYTES_FOR_EACH_CHARACTER * (json.getTextLength() + 3L));
        if (token.isNumeric()) {
          out.writeNumber(json.getText());
        } else {
          out.copyCurrentEvent(json);
        }
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      } while (depth > 0 && json.nextToken() != null);
    }
    return text.toString();
  }

  void skipValue() throws IOException {
    json.nextToken();
    json.skipChildren();
  }

  /** Refuses the member that is being read if its name was {@code seen} before. */
  void requireNew(String name, boolean seen) throws IOException {
    if (seen) {
      throw malformed(subject + " is not sound JSON: Duplicate field " + Text.quote(name));
    }
  }

  /** Counts heap that the caller keeps for what it has read. */
  void keep(long heapBytes) throws IOException {
    if (!heap.take(heapBytes)) {
      throw tooLarge();
    }
  }

  private MalformedFileException tooLarge() throws IOException {
    return malformed(Rule.LIMIT_EXCEEDED + ": " + heap.refusal(subject));
  }

  private String text() throws IOException {
    String text = json.getText();
    for (int at = 0; at < text.length(); at += Character.charCount(text.codePointAt(at))) {
      if (Character.getType(text.codePointAt(at)) == Character.SURROGATE) {
        throw malformed(Text.quote(text) + " has half a surrogate pair, which is not text");
      }
    }
    return text;
  }

  /** Returns a fault at the token that was read last. */
  MalformedFileException malformed(String why) throws IOException {
    return malformedAt(json.currentTokenLocation().getCharOffset(), why);
  }

  // The parser counts UTF-16 characters, so the bytes before the fault are counted again.
  private MalformedFileException malformedAt(long character, String why) throws IOException {
    long characters = 0;
    long offset = 0;
    ReadableByteChannel in = bytes.newChannel();
    for (ByteBuffer chunk = ByteBuffer.allocate(8192); in.read(chunk.clear()) >= 0; ) {
      for (int i = 0; i < chunk.position(); i++, offset++) {
        int value = Byte.toUnsignedInt(chunk.get(i));
        if ((value & 0xC0) != 0x80) { // It starts a code point.
          if (characters >= character) {
            return new MalformedFileException(format, start + offset, why);
          }
          characters += value >= 0xF0 ? 2 : 1;
        }
      }
    }
    return new MalformedFileException(format, start + offset, why);
  }
}
