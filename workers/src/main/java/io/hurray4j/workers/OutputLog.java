package io.hurray4j.workers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** Drains one of a worker's output streams to the log, and remembers the end of it. */
final class OutputLog {
  private static final System.Logger LOG = System.getLogger("io.hurray4j.workers.output");
  private static final int LONGEST_LINE = 2000;
  private static final int TAIL_LINES = 40;

  private final String worker;
  private final Deque<String> tail = new ArrayDeque<>();
  private final Thread thread;

  OutputLog(String worker, InputStream stream) {
    this.worker = worker;
    this.thread = Thread.ofPlatform().name("hurray4j-output").daemon().start(() -> drain(stream));
  }

  // Not by readLine, which would keep a line of any length.
  private void drain(InputStream stream) {
    StringBuilder line = new StringBuilder();
    char[] chunk = new char[8192];
    try (Reader reader = new InputStreamReader(stream, UTF_8)) {
      for (int count = reader.read(chunk); count >= 0; count = reader.read(chunk)) {
        for (int i = 0; i < count; i++) {
          char c = chunk[i];
          boolean ends = c == '\n' || c == '\r';
          if (!ends) {
            line.append(c);
          }
          if (ends || (line.length() >= LONGEST_LINE && !Character.isHighSurrogate(c))) {
            emit(line);
          }
        }
      }
    } catch (IOException closed) {
      LOG.log(Level.DEBUG, worker + ": its output could not be read", closed);
    }
    emit(line);
  }

  private void emit(StringBuilder line) {
    if (line.isEmpty()) {
      return;
    }
    String text = Text.escape(line.toString());
    line.setLength(0);
    synchronized (tail) {
      if (tail.size() == TAIL_LINES) {
        tail.removeFirst();
      }
      tail.addLast(text);
    }
    LOG.log(Level.INFO, worker + ": " + text);
  }

  /** Returns the last lines. It waits a moment for the stream's end, so end the process first. */
  String tail() throws InterruptedException {
    thread.join(Duration.ofSeconds(2));
    synchronized (tail) {
      return String.join("\n", tail);
    }
  }
}
