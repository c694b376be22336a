package io.hurray4j.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.internal.bytes.Text;
import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The three standard streams. Results are buffered, and flushed before waiting for input. */
public final class Terminal {
  /** The colours that results use. */
  public enum Colour {
    GOOD(32),
    BAD(31),
    DOUBTFUL(33);

    private final int code;

    Colour(int code) {
      this.code = code;
    }
  }

  private static final int S_IFMT = 0xF000;
  private static final int S_IFIFO = 0x1000;
  private static final int S_IFSOCK = 0xC000;

  private final InputStream in;
  private final Writer out;
  private final PrintWriter err;
  private final boolean coloured;
  private final boolean piped;
  private boolean readerGone;
  private boolean traces;

  public Terminal(
      InputStream in, OutputStream out, OutputStream err, boolean coloured, boolean piped) {
    this.out = new BufferedWriter(new OutputStreamWriter(new Results(out), UTF_8), 1 << 16);
    this.err = new PrintWriter(new OutputStreamWriter(err, UTF_8));
    this.in = new FlushingInput(in);
    this.coloured = coloured;
    this.piped = piped;
  }

  public static Terminal ofProcess() {
    return new Terminal(
        System.in,
        new FileOutputStream(FileDescriptor.out),
        System.err,
        allowsColour(System.getenv()) && isATerminal(1),
        isOutputAPipe());
  }

  private static boolean isOutputAPipe() {
    try {
      int type = (int) Files.getAttribute(Path.of("/dev/stdout"), "unix:mode") & S_IFMT;
      return type == S_IFIFO || type == S_IFSOCK;
    } catch (IOException | UnsupportedOperationException notUnix) {
      return false;
    }
  }

  public static boolean allowsColour(Map<String, String> environment) {
    return environment.getOrDefault("NO_COLOR", "").isEmpty()
        && !"dumb".equals(environment.get("TERM"));
  }

  // The JDK has a console only if the input is a terminal too, which a pipe into us is not.
  @SuppressWarnings("SystemConsoleNull") // Console.isTerminal is newer than Java 21.
  private static boolean isATerminal(int descriptor) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
          .toString()
          .matches("/dev/(pts/|tty).*");
    } catch (IOException noProc) {
      return System.console() != null;
    }
  }

  public InputStream in() {
    return in;
  }

  public Writer out() {
    return out;
  }

  public PrintWriter err() {
    return err;
  }

  /** Returns whether the output was a pipe whose reader has left, which is nothing to report. */
  public boolean isReaderGone() {
    return readerGone;
  }

  /** Returns whether a line on standard error can be redrawn. */
  public boolean isErrorATerminal() {
    return !"dumb".equals(System.getenv("TERM")) && isATerminal(2);
  }

  public boolean isColoured() {
    return coloured;
  }

  public void println(String line) throws IOException {
    out.write(line);
    out.write('\n');
  }

  /** Prints a label, padded so that values line up after labels of up to {@code width}. */
  public void printRow(int width, String label, String value) throws IOException {
    int indent = label.length() - label.stripLeading().length();
    println(label + " ".repeat(Math.max(0, indent + width - label.length()) + 2) + value);
  }

  /** Writes one line to standard error, after the results that came before it. */
  public void error(String message) {
    try {
      out.flush();
    } catch (IOException reportedAtTheEnd) {
      // The message matters more than the results.
    }
    err.println("hurray4j: " + Text.escape(message));
    err.flush();
  }

  /** Says on standard error something that does not make the command fail. */
  public void warn(String message) {
    error("warning: " + message);
  }

  public void showTraces(boolean on) {
    traces = on;
  }

  /** Prints the stack trace of {@code failure}, if {@code --debug} asked for them. */
  public void trace(Throwable failure) {
    if (traces) {
      failure.printStackTrace(err);
    }
  }

  public String paint(Colour colour, String text) {
    return coloured ? "\033[" + colour.code + "m" + text + "\033[0m" : text;
  }

  private final class Results extends FilterOutputStream {
    Results(OutputStream out) {
      super(out);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try {
        this.out.write(bytes, offset, length);
      } catch (IOException e) {
        readerGone = piped; // A write to a pipe fails in no other way.
        throw CommandException.invalid("cannot write the results: " + e.getMessage());
      }
    }
  }

  private final class FlushingInput extends FilterInputStream {
    FlushingInput(InputStream in) {
      super(in);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      out.flush();
      return super.read(bytes, offset, length);
    }

    @Override
    public void close() {}
  }
}
