package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.Terminal;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.ConnectionObserver;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Formatter;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/**
 * Writes the log of {@code serve} to standard error, a line for each event, with the libraries' own
 * warnings among them. A thread of its own does the writing, so a pipe that nobody reads costs
 * lines, which are counted, and never stops an event loop.
 */
final class ServerLog implements ConnectionObserver, AutoCloseable {
  private static final int QUEUED_LINES = 8192;
  private static final int LINE_CHARS = 512;
  private static final Duration LAST_LINES = Duration.ofSeconds(1);

  private final Terminal terminal;
  private final boolean verbose;
  private final BlockingQueue<String> lines = new ArrayBlockingQueue<>(QUEUED_LINES);
  private final AtomicLong dropped = new AtomicLong();
  private final Logger libraries = Logger.getLogger("");
  private final List<Handler> usualHandlers = List.of(libraries.getHandlers());
  private final Handler handler = new LibraryHandler();
  private final Thread writer;

  ServerLog(Terminal terminal, boolean verbose) {
    this.terminal = terminal;
    this.verbose = verbose;
    this.writer = Thread.ofPlatform().daemon().name("hurray4j-log").start(this::writeLines);
    usualHandlers.forEach(libraries::removeHandler);
    libraries.addHandler(handler);
  }

  @Override
  public void onSent(Peer peer, String key, TransferPath path, long bytes) {
    transferred(peer, "sent", key, path, bytes);
  }

  @Override
  public void onReceived(Peer peer, String key, TransferPath path, long bytes) {
    transferred(peer, "received", key, path, bytes);
  }

  private void transferred(Peer peer, String verb, String key, TransferPath path, long bytes) {
    if (verbose) {
      add(peer + ": " + verb + " " + Text.quote(key) + ", " + bytes + " bytes by " + path);
    }
  }

  @Override
  public void onRefusal(Peer peer, TransferException error) {
    add(peer + ": refused: " + error.getMessage());
  }

  @Override
  public void onBroken(Peer peer, Throwable cause) {
    add(peer + ": broke: " + Objects.requireNonNullElse(cause.getMessage(), cause.toString()));
  }

  private void add(String event) {
    String shown = event.length() > LINE_CHARS ? event.substring(0, LINE_CHARS) + "..." : event;
    if (!lines.offer(Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + shown)) {
      dropped.incrementAndGet();
    }
  }

  private void writeLines() {
    try {
      while (true) {
        write(lines.take());
      }
    } catch (InterruptedException closed) {
      for (String line = lines.poll(); line != null; line = lines.poll()) {
        write(line);
      }
    }
  }

  private void write(String line) {
    terminal.error(line);
    if (lines.isEmpty() && dropped.get() > 0) {
      terminal.warn(dropped.getAndSet(0) + " lines were not logged, since they came too fast");
    }
  }

  /** Writes what is queued, unless that takes long. */
  @Override
  public synchronized void close() {
    if (!List.of(libraries.getHandlers()).containsAll(usualHandlers)) {
      usualHandlers.forEach(libraries::addHandler);
    }
    libraries.removeHandler(handler);
    writer.interrupt();
    try {
      writer.join(LAST_LINES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private final class LibraryHandler extends Handler {
    private final Formatter formatter = new SimpleFormatter();

    @Override
    public void publish(LogRecord record) {
      Throwable cause = record.getThrown();
      add(formatter.formatMessage(record) + (cause == null ? "" : ": " + cause));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
