package io.hurray4j.cli.console;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import java.io.IOException;
import java.util.List;

/** Writes one object a line. All but ASCII is escaped, so a name cannot act on a terminal. */
public final class JsonLines {
  private final JsonGenerator generator;

  public JsonLines(Terminal terminal) throws IOException {
    generator =
        JsonFactory.builder()
            .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
            .build()
            .createGenerator(terminal.out());
    generator.setHighestNonEscapedChar('~').setRootValueSeparator(null);
  }

  /** Starts a line's object, or one in an array. */
  public JsonLines object() throws IOException {
    generator.writeStartObject();
    return this;
  }

  public JsonLines object(String key) throws IOException {
    generator.writeObjectFieldStart(key);
    return this;
  }

  public JsonLines array(String key) throws IOException {
    generator.writeArrayFieldStart(key);
    return this;
  }

  /** Ends the innermost object or array, and with the outermost the line. */
  public JsonLines end() throws IOException {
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
  public JsonLines text(String key, Object value) throws IOException {
    generator.writeStringField(key, value.toString());
    return this;
  }

  /** Writes a string, a boolean, or a list of either. */
  public JsonLines value(String key, Object value) throws IOException {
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
  public JsonLines unsigned(String key, long value) throws IOException {
    return text(key, Long.toUnsignedString(value));
  }

  public JsonLines number(String key, long value) throws IOException {
    generator.writeNumberField(key, value);
    return this;
  }

  public JsonLines bool(String key, boolean value) throws IOException {
    generator.writeBooleanField(key, value);
    return this;
  }
}
