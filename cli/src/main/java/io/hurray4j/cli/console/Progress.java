package io.hurray4j.cli.console;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Transfer;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Waits for transfers and, where standard error is a terminal, draws a bar there meanwhile. */
public final class Progress {
  private static final int BAR_WIDTH = 30;
  private static final int LABEL_WIDTH = 20;
  private static final long REDRAW_MILLIS = 100;

  private Progress() {}

  /**
   * Returns the result.
   *
   * @param verb what failed, in the message
   */
  public static <T> T await(Transfer<T> transfer, String verb, String key, Terminal terminal)
      throws CommandException {
    try (Bar bar = new Bar(key, 0, terminal)) {
      while (true) {
        try {
          return transfer.get(REDRAW_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException notYet) {
          bar.draw(transfer.transferredBytes(), transfer.totalBytes());
        }
      }
    } catch (ExecutionException e) {
      throw CommandException.invalid(
          "could not "
              + verb
              + " "
              + Text.quote(key)
              + ": "
              + requireNonNull(e.getCause()).getMessage(),
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw CommandException.invalid("interrupted", e);
    }
  }

  /** A bar that any thread advances. It appears once the work has taken a moment. */
  public static final class Bar implements AutoCloseable {
    private final String label;
    private final long totalBytes;
    private final Terminal terminal;
    private long doneBytes;
    private long drawnNanos = System.nanoTime();
    private boolean isDrawn;

    public Bar(String label, long totalBytes, Terminal terminal) {
      this.label = label;
      this.totalBytes = totalBytes;
      this.terminal = terminal;
    }

    public synchronized void advance(long bytes) {
      doneBytes += bytes;
      if (System.nanoTime() - drawnNanos > TimeUnit.MILLISECONDS.toNanos(REDRAW_MILLIS)) {
        draw(doneBytes, totalBytes);
      }
    }

    private synchronized void draw(long done, long total) {
      drawnNanos = System.nanoTime();
      if (terminal.isErrorATerminal()) {
        terminal.err().append('\r').append(line(label, done, total)).append("\033[K").flush();
        isDrawn = true;
      }
    }

    /** Erases it. */
    @Override
    public synchronized void close() {
      if (isDrawn) {
        terminal.err().append("\r\033[K").flush();
      }
    }
  }

  public static String line(String key, long done, long total) {
    String name = Text.escape(key);
    String label =
        name.length() <= LABEL_WIDTH
            ? name
            : "..." + name.substring(name.length() - LABEL_WIDTH + 3);
    int filled =
        total <= 0 ? 0 : Math.clamp((long) (BAR_WIDTH * (double) done / total), 0, BAR_WIDTH);
    return label
        + " ["
        + "#".repeat(filled)
        + "-".repeat(BAR_WIDTH - filled)
        + "] "
        + (done >> 20)
        + " of "
        + (Math.max(total, 0) >> 20)
        + " MiB";
  }
}
