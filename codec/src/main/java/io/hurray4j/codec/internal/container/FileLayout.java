package io.hurray4j.codec.internal.container;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.CountingSink;
import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.codec.internal.bytes.Output;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import java.io.IOException;
import java.util.HexFormat;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The fixed parts of a file, and where its sections lie.
 *
 * <pre>
 * header | tensors | metadata | index | trailer
 *
 * header   0 HRRYFILE   8 major   9 minor  10 reserved  12 flags u32  16 data alignment u32
 *         20 first descriptor u64  28 count hint u64  36 reserved, to 64
 * trailer  0 index offset u64   8 index length u64  16 metadata offset u64
 *         24 metadata length u32  28 index CRC u32  32 reserved  36 HRRY
 * </pre>
 *
 * @param metadataOffset with no metadata, the index's offset: where the tensors end in any case
 */
public record FileLayout(
    int minorVersion,
    long flags,
    int dataAlignment,
    long firstDescriptor,
    long countHint,
    long metadataOffset,
    long metadataLength,
    long indexOffset,
    long indexLength,
    long indexCrc) {
  public static final int MIN_DATA_ALIGNMENT = 4096;

  static final int HEADER_BYTES = 64;
  static final int TRAILER_BYTES = 40;
  static final int SECTION_ALIGNMENT = 8;
  static final int HAS_METADATA = 1;
  static final int SORTED_INDEX = 1 << 1;
  static final int HAS_INDEX_CRC = 1 << 2;
  static final long COUNT_UNKNOWN = -1;

  static final int FIRST_DESCRIPTOR = 20;
  static final int COUNT_HINT = 28;
  private static final int FLAGS = 12;
  private static final int DATA_ALIGNMENT = 16;
  private static final int TRAILER_METADATA = 16;
  private static final int TRAILER_CRC = 28;
  public static final int MAX_DATA_ALIGNMENT = 2 << 20;
  private static final byte[] MAGIC = "HRRYFILE".getBytes(US_ASCII);

  static byte[] encodeHeader(int flags, int dataAlignment) {
    Output out = new Output().bytes(MAGIC).u8(1).u8(0).zeros(2).u32(flags).u32(dataAlignment);
    return out.u64(HEADER_BYTES).u64(COUNT_UNKNOWN).zeros(28).toArray();
  }

  static byte[] encodeTrailer(
      long indexOffset, byte[] index, long metadataOffset, int metadataLength) {
    Output out = new Output().u64(indexOffset).u64(index.length).u64(metadataOffset);
    return out.u32(metadataLength).u32(crc(index)).zeros(4).u32(DescriptorHeader.MAGIC).toArray();
  }

  static long crc(byte[] index) {
    CRC32C crc = new CRC32C();
    crc.update(index);
    return crc.getValue();
  }

  public static boolean checkDataAlignment(long alignment, FindingSink sink) {
    if (Long.bitCount(alignment) == 1
        && alignment >= MIN_DATA_ALIGNMENT
        && alignment <= MAX_DATA_ALIGNMENT) {
      return true;
    }
    sink.report(
        Rule.DATA_ALIGNMENT_INVALID,
        DATA_ALIGNMENT,
        "data_buffer_alignment is "
            + alignment
            + "; it must be a power of two from 4096 to 2097152");
    return false;
  }

  /** Reports a region whose offset, stored at {@code fieldOffset}, is not aligned. */
  static void checkAligned(
      String what, long offset, long alignment, long fieldOffset, FindingSink sink) {
    if ((offset & (alignment - 1)) != 0) {
      sink.report(
          Rule.REGION_MISALIGNED,
          fieldOffset,
          what
              + " starts at "
              + Unsigned.text(offset)
              + "; that must be a multiple of "
              + alignment);
    }
  }

  /** Returns whether a region lies within {@code from} to {@code to}, and reports it if not. */
  static boolean checkWithin(
      String what,
      long offset,
      long length,
      long from,
      long to,
      long fieldOffset,
      FindingSink sink) {
    if (!Unsigned.less(offset, from) && Unsigned.fits(offset, length, to)) {
      return true;
    }
    sink.report(
        Rule.REGION_OUT_OF_BOUNDS,
        fieldOffset,
        what
            + " is "
            + Unsigned.text(length)
            + " bytes at "
            + Unsigned.text(offset)
            + "; it must lie within "
            + from
            + " to "
            + to);
    return false;
  }

  /** Reads the header and the trailer. Returns null if the sections cannot be located. */
  static @Nullable FileLayout read(ByteSource source, FindingSink sink) throws IOException {
    byte[] bytes = Sources.read(source, 0, Math.min(source.size(), HEADER_BYTES));
    if (!DescriptorHeader.checkMagic(bytes, MAGIC, 0, sink)) {
      return null;
    }
    if (source.size() < HEADER_BYTES + TRAILER_BYTES) {
      sink.report(
          Rule.FILE_TRUNCATED,
          source.size(),
          "a header and a trailer need 104 bytes; found " + source.size());
      return null;
    }
    if (!DescriptorHeader.checkVersion(bytes, MAGIC.length, sink)) {
      return null;
    }
    Cursor header = new Cursor(bytes, "the header", Rule.FILE_TRUNCATED, sink);
    header.skip(MAGIC.length + 1);
    int minor = header.u8();
    header.reserved(2);
    long flags = header.u32();
    header.checkFlags("file_flags", flags, HAS_METADATA | SORTED_INDEX | HAS_INDEX_CRC, FLAGS);
    long alignment = header.u32();
    boolean alignmentSound = checkDataAlignment(alignment, sink);
    long first = header.u64();
    long hint = header.u64();
    header.reserved(header.remaining());

    long at = source.size() - TRAILER_BYTES;
    Cursor trailer = readTrailer(source, at, sink);
    if (trailer == null) {
      return null;
    }
    long indexOffset = trailer.u64();
    long indexLength = trailer.u64();
    long metadataOffset = trailer.u64();
    long metadataLength = trailer.u32();
    long crc = trailer.u32();
    trailer.reserved(4);
    boolean hasMetadata = metadataOffset != 0 || metadataLength != 0;
    FileLayout layout =
        new FileLayout(
            minor,
            flags,
            (int) alignment,
            first,
            hint,
            hasMetadata ? metadataOffset : indexOffset,
            metadataLength,
            indexOffset,
            indexLength,
            crc);
    layout.checkFlags(hasMetadata, at, sink);
    return layout.checkSections(hasMetadata, at, sink) && alignmentSound ? layout : null;
  }

  private static @Nullable Cursor readTrailer(ByteSource source, long at, FindingSink sink)
      throws IOException {
    byte[] bytes = Sources.read(source, at, TRAILER_BYTES);
    int magicAt = TRAILER_BYTES - Integer.BYTES;
    if (LittleEndian.getUnsignedInt(bytes, magicAt) == DescriptorHeader.MAGIC) {
      return new Cursor(bytes, "the trailer", Rule.FILE_TRUNCATED, new CountingSink(sink, at));
    }
    sink.report(
        Rule.TRAILER_MISSING,
        at + magicAt,
        "expected the last 4 of "
            + source.size()
            + " bytes to be 48 52 52 59 (HRRY); found "
            + HexFormat.ofDelimiter(" ").formatHex(bytes, magicAt, TRAILER_BYTES)
            + ", as in a file that was cut short");
    return null;
  }

  boolean has(int flag) {
    return (flags & flag) != 0;
  }

  private void checkFlags(boolean hasMetadata, long trailer, FindingSink sink) {
    if (hasMetadata != has(HAS_METADATA)) {
      sink.report(
          Rule.METADATA_FLAG_MISMATCH,
          FLAGS,
          hasMetadata
              ? "there is metadata, so its flag should be set"
              : "there is no metadata, so its flag should be clear");
    }
    if (!has(HAS_INDEX_CRC) && indexCrc != 0) {
      sink.report(
          Rule.INDEX_CRC_MISMATCH,
          trailer + TRAILER_CRC,
          "index_crc32c is " + Text.hex(indexCrc) + "; with its flag clear it must be 0");
    } else if (!has(HAS_INDEX_CRC)) {
      sink.report(Rule.INDEX_CRC_ABSENT, FLAGS, "the index has no CRC; it should have one");
    }
  }

  private boolean checkSections(boolean hasMetadata, long trailer, FindingSink sink) {
    if (!checkSection("the index", indexOffset, indexLength, trailer, trailer, sink)) {
      return false;
    }
    long field = trailer + TRAILER_METADATA;
    if (hasMetadata && metadataLength == 0) {
      sink.report(
          Rule.SECTION_LENGTH_MISMATCH,
          field + 8,
          "kv_length is 0; with a kv_offset it needs 4 or more");
    }
    return (!hasMetadata
            || checkSection(
                "the metadata", metadataOffset, metadataLength, indexOffset, field, sink))
        && checkSection(
            "the first descriptor", firstDescriptor, 0, metadataOffset, FIRST_DESCRIPTOR, sink);
  }

  private static boolean checkSection(
      String what, long offset, long length, long end, long field, FindingSink sink) {
    checkAligned(what, offset, SECTION_ALIGNMENT, field, sink);
    return checkWithin(what, offset, length, HEADER_BYTES, end, field, sink);
  }

  void checkCrc(byte[] index, long fileSize, FindingSink sink) {
    if (has(HAS_INDEX_CRC) && crc(index) != indexCrc) {
      sink.report(
          Rule.INDEX_CRC_MISMATCH,
          fileSize - TRAILER_BYTES + TRAILER_CRC,
          "index_crc32c is " + Text.hex(indexCrc) + "; the index gives " + Text.hex(crc(index)));
    }
  }
}
