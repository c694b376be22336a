package io.hurray4j.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import java.io.IOException;
import java.util.List;

/** Writes one object a line. All but ASCII is escaped, so a name cannot act on a terminal. */
final class Json {
  private final JsonGenerator generator;

  Json(Terminal terminal) throws IOException {
    generator =
        JsonFactory.builder()
            .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
            .build()
            .createGenerator(terminal.out());
    generator.setHighestNonEscapedChar('~').setRootValueSeparator(null);
  }

  /** Starts a line's object, or one in an array. */
  Json object() throws IOException {
    generator.writeStartObject();
    return this;
  }

  Json object(String key) throws IOException {
    generator.writeObjectFieldStart(key);
    return this;
  }

  Json array(String key) throws IOException {
    generator.writeArrayFieldStart(key);
    return this;
  }

  /** Ends the innermost object or array, and with the outermost the line. */
  Json end() throws IOException {
    if (generator.getOutputContext().inArray()) {
      generator.writeEndArray();
    } else {
      generator.writeEndObject();
    }
    if (generator.getOutputContext().inRoot()) {
      generator.writeRaw('\n');
      generator.flush();
    }
    return this;
  }

  /** Writes a value as the string that it prints as. */
  Json text(String key, Object value) throws IOException {
    generator.writeStringField(key, value.toString());
    return this;
  }

  /** Writes a string, a boolean, or a list of either. */
  Json value(String key, Object value) throws IOException {
    generator.writeFieldName(key);
    if (value instanceof List<?> elements) {
      generator.writeStartArray();
      for (Object element : elements) {
        generator.writeObject(element);
      }
      return end();
    }
    generator.writeObject(value);
    return this;
  }

  /** Writes a 64-bit value as a decimal string, since many JSON readers would round a number. */
  Json unsigned(String key, long value) throws IOException {
    return text(key, Long.toUnsignedString(value));
  }

  Json number(String key, long value) throws IOException {
    generator.writeNumberField(key, value);
    return this;
  }

  Json bool(String key, boolean value) throws IOException {
    generator.writeBooleanField(key, value);
    return this;
  }
}
