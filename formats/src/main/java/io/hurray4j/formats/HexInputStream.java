package io.hurray4j.formats;

import io.hurray4j.formats.internal.Signatures;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.SequenceInputStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that hex text stands for, as people paste it: plain, with separators, prefixes,
 * brackets and quotes; as a Python bytes literal or an array in source code; or as the output of
 * {@code xxd}, {@code hexdump -C} or Netty's {@code prettyHexDump}. Comments start with {@code #}
 * or {@code //}.
 *
 * <p>It reads in constant memory, however long the text or one line of it, and never waits for more
 * than the line it is on. Bad text throws {@link MalformedHexException}, after the bytes before it
 * have been read. For one thread at a time.
 */
public final class HexInputStream extends InputStream {
  private final Reader reader;
  private final TextCursor text;
  private final Pending pending = new Pending();
  private final HexTokens tokens;
  private final HexDumps dumps;
  private @Nullable MalformedHexException fault;

  /** Reads characters from {@code reader}, which closes with this stream. */
  public HexInputStream(Reader reader) {
    this.reader = reader;
    this.text = new TextCursor(reader);
    this.tokens = new HexTokens(text, pending);
    this.dumps = new HexDumps(text, pending);
  }

  /**
   * Reads UTF-8 from {@code in}, or UTF-16 if it starts with that byte-order mark. It blocks for
   * the first two bytes, and {@code in} closes with the result.
   */
  public static HexInputStream of(InputStream in) throws IOException {
    byte[] head = in.readNBytes(2);
    InputStream whole = new SequenceInputStream(new ByteArrayInputStream(head), in);
    return new HexInputStream(new InputStreamReader(whole, Signatures.charsetOf(head)));
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, target.length);
    while (length > 0 && pending.isEmpty()) {
      if (fault != null) {
        throw fault;
      }
      try {
        if (!advance()) {
          return -1;
        }
      } catch (MalformedHexException e) {
        pending.dropUncommitted();
        fault = e;
      }
    }
    return pending.take(target, offset, length);
  }

  /** Reads a line, or part of a long one. Returns false at the end of the text. */
  private boolean advance() throws IOException {
    if (dumps.continueRepeat()) {
      return true;
    }
    if (text.peek(0) < 0 && tokens.isIdle()) {
      dumps.end();
      return false;
    }
    if (!text.isAtLineStart() || !dumps.readLine()) {
      tokens.read();
    }
    return true;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
