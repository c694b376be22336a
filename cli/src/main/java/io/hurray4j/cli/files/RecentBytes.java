package io.hurray4j.cli.files;

import io.hurray4j.cli.console.HexView;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/** Remembers the last bytes of an input that is read once, so that a fault can be shown. */
public final class RecentBytes extends InputStream {
  private final byte[] ring = new byte[64 << 10];
  private final InputStream in;
  private long count;

  public RecentBytes(InputStream in) {
    this.in = in;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    int at = (int) (count % ring.length);
    int read = in.read(target, offset, Math.min(length, ring.length - at));
    if (read > 0) {
      System.arraycopy(target, offset, ring, at, read);
      count += read;
    }
    return read;
  }

  public long count() {
    return count;
  }

  /** Returns what has been read of the row at {@code offset}, or nothing if that was long ago. */
  public byte[] row(long offset) {
    int at = (int) (offset % ring.length);
    long length =
        count - offset > ring.length ? 0 : Math.clamp(count - offset, 0, HexView.ROW_BYTES);
    return Arrays.copyOfRange(ring, at, at + (int) length);
  }
}
