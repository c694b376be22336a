package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.TagSpace;
import java.util.Map;

/** The layout tags, and their names in messages. */
public final class LayoutTags {
  public static final int ROW_MAJOR = 0x01;
  public static final int COLUMN_MAJOR = 0x02;
  public static final int STRIDED = 0x03;
  public static final int TILED = 0x04;
  public static final int MORTON = 0x05;
  public static final int COO = 0x06;
  public static final int CSR = 0x07;
  public static final int CSC = 0x08;
  public static final int CSF = 0x09;
  public static final int BLOCK_PAGED = 0x0A;
  public static final int COMPOSITE = 0x0B;
  public static final int HILBERT = 0x40;

  private static final TagSpace<String> NAMES =
      TagSpace.ofNames(
          "layout tag",
          Rule.RESERVED_LAYOUT_TAG,
          Rule.INVALID_LAYOUT_TAG,
          "0x01-0x0B, 0x40 and, by agreement, 0xF0-0xFE",
          Map.ofEntries(
              Map.entry("row_major", ROW_MAJOR),
              Map.entry("column_major", COLUMN_MAJOR),
              Map.entry("strided", STRIDED),
              Map.entry("tiled", TILED),
              Map.entry("morton", MORTON),
              Map.entry("coo", COO),
              Map.entry("csr", CSR),
              Map.entry("csc", CSC),
              Map.entry("csf", CSF),
              Map.entry("block_paged", BLOCK_PAGED),
              Map.entry("composite", COMPOSITE),
              Map.entry("hilbert", HILBERT)));

  private LayoutTags() {}

  static String name(int tag) {
    return NAMES.name(tag);
  }

  static boolean check(int tag, int offset, FindingSink sink) {
    return NAMES.check(tag, offset, sink);
  }
}
