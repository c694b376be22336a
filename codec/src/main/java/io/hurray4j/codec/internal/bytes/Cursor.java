package io.hurray4j.codec.internal.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Reads little-endian fields from a region of an array, and reports faults to a sink. Reading past
 * the region reports the region's own rule and throws {@link Stop}.
 */
public final class Cursor {
  /** Ends the decoding of a region whose remaining fields cannot be located. */
  public static final class Stop extends RuntimeException {
    private static final long serialVersionUID = 1;

    Stop() {
      super(null, null, false, false);
    }
  }

  private final byte[] bytes;
  private final int start;
  private final int end;
  private final String region;
  private final Rule overrun;
  private final CountingSink sink;
  private int position;

  /** A cursor over all of {@code bytes}, which messages call {@code region}. */
  public Cursor(byte[] bytes, String region, Rule overrun, FindingSink sink) {
    this(bytes, 0, bytes.length, region, overrun, new CountingSink(sink));
  }

  private Cursor(byte[] bytes, int start, int end, String region, Rule overrun, CountingSink sink) {
    this.bytes = bytes;
    this.start = start;
    this.position = start;
    this.end = end;
    this.region = region;
    this.overrun = overrun;
    this.sink = sink;
  }

  /** Takes the next {@code length} bytes as a region of their own. */
  public Cursor region(long length, String name, Rule rule) {
    int from = skip(length);
    return new Cursor(bytes, from, position, name, rule, sink);
  }

  public int position() {
    return position;
  }

  public int remaining() {
    return end - position;
  }

  public FindingSink sink() {
    return sink;
  }

  /** Returns the errors so far, so that a caller can tell whether a step added one. */
  public int errors() {
    return sink.errors();
  }

  public void report(Rule rule, long offset, String message) {
    sink.report(rule, offset, message);
  }

  /** Reports a fault that nothing can be read past. The caller throws the result. */
  public Stop stop(Finding finding) {
    sink.report(finding);
    return new Stop();
  }

  public Stop stop(Rule rule, long offset, String message) {
    return stop(new Finding(rule, offset, message));
  }

  /** Steps over {@code length} bytes and returns where they start. */
  public int skip(long length) {
    if (length > remaining()) {
      String fields = "its fields need at least " + (position - start + length);
      throw stop(overrun, end, region + " is " + (end - start) + " bytes long; " + fields);
    }
    int from = position;
    position += (int) length;
    return from;
  }

  public int u8() {
    return Byte.toUnsignedInt(bytes[skip(1)]);
  }

  public int u16() {
    int at = skip(2);
    return Byte.toUnsignedInt(bytes[at]) | Byte.toUnsignedInt(bytes[at + 1]) << Byte.SIZE;
  }

  public long u32() {
    return LittleEndian.getUnsignedInt(bytes, skip(Integer.BYTES));
  }

  public long u64() {
    return LittleEndian.getLong(bytes, skip(Long.BYTES));
  }

  public double f64() {
    return Double.longBitsToDouble(u64());
  }

  public long[] u64s(int count) {
    long[] values = new long[count];
    for (int i = 0; i < count; i++) {
      values[i] = u64();
    }
    return values;
  }

  public List<Long> u64List(int count) {
    return Arrays.stream(u64s(count)).boxed().toList();
  }

  public List<Long> u32List(int count) {
    return IntStream.range(0, count).mapToObj(i -> u32()).toList();
  }

  public byte[] bytes(long length) {
    int from = skip(length);
    return Arrays.copyOfRange(bytes, from, position);
  }

  /**
   * Reads {@code length} bytes of UTF-8. If they are not, it reports that and reads them loosely.
   */
  public String text(long length, String what) {
    int at = position;
    byte[] raw = bytes(length);
    String text = Text.decode(raw);
    if (text == null) {
      text = new String(raw, UTF_8);
      report(Rule.TEXT_NOT_UTF8, at, what + " " + Text.quote(text) + " is not UTF-8");
    }
    return text;
  }

  /**
   * Reads a 16-bit length and a name, which must not be empty or among {@code taken}, and adds it.
   */
  public String name(String what, Set<String> taken) {
    int at = position;
    int errors = errors();
    String name = text(u16(), what);
    if (name.isEmpty()) {
      report(Rule.NAME_EMPTY, at, what + " is empty; it needs 1 byte or more");
    } else if (errors() == errors && !taken.add(name)) {
      report(Rule.NAME_DUPLICATE, at, what + " " + Text.quote(name) + " is there twice");
    }
    return name;
  }

  /** Reads a byte that must be below {@code bound}; a larger one is reported and read as 0. */
  public int choice(String field, int bound) {
    int value = u8();
    if (value >= bound) {
      report(
          Rule.FIELD_OUT_OF_RANGE,
          position - 1,
          field + " is " + value + "; it must be from 0 to " + (bound - 1));
      return 0;
    }
    return value;
  }

  public boolean bool(String field) {
    return choice(field, 2) == 1;
  }

  /** Reads {@code length} reserved bytes, and reports the first that is not 0. */
  public void reserved(int length) {
    for (int at = skip(length); at < position; at++) {
      if (bytes[at] != 0) {
        String found = Text.hex(Byte.toUnsignedInt(bytes[at]));
        report(Rule.RESERVED_FIELD_SET, at, "a reserved byte is " + found + "; it must be 0");
        return;
      }
    }
  }

  /** Reports any bit of {@code flags}, read at {@code offset}, that is not among {@code known}. */
  public void checkFlags(String field, long flags, long known, int offset) {
    if ((flags & ~known) != 0) {
      report(
          Rule.RESERVED_FLAG_SET,
          offset,
          field + " has reserved bits " + Text.hex(flags & ~known) + " set; they must be 0");
    }
  }
}
