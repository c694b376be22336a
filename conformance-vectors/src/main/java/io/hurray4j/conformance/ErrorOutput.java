package io.hurray4j.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;

/**
 * Keeps the start and the end of what a testee writes to standard error. A Rust panic and a Java
 * stack trace give their reason first, and a Python traceback gives it last. Thread-safe.
 */
final class ErrorOutput {
  private static final int KEPT_CHARS = 175;

  private final StringBuilder start = new StringBuilder();
  private final StringBuilder end = new StringBuilder();
  private boolean shortened;

  /** Reads {@code in} to its end, and returns what is kept then. */
  String read(InputStream in) throws IOException {
    Reader reader = new InputStreamReader(in, UTF_8);
    char[] chunk = new char[8192];
    for (int n = reader.read(chunk); n >= 0; n = reader.read(chunk)) {
      append(chunk, n);
    }
    return kept();
  }

  /** Forgets what was logged for earlier requests. */
  synchronized void clear() {
    start.setLength(0);
    end.setLength(0);
    shortened = false;
  }

  private synchronized void append(char[] chunk, int length) {
    int first = Math.min(length, KEPT_CHARS - start.length());
    start.append(chunk, 0, first);
    end.append(chunk, first, length - first);
    if (end.length() > KEPT_CHARS) {
      end.delete(0, end.length() - KEPT_CHARS);
      shortened = true;
    }
  }

  private synchronized String kept() {
    return (start + (shortened ? " ... " : "") + end).strip();
  }
}
