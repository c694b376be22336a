package io.hurray4j.formats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.Sources;
import io.hurray4j.formats.internal.Signatures;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.Collectors;

/**
 * Reads and writes the header of a {@code .npy} file.
 *
 * <pre>
 * bytes   holds
 * 6       0x93, then NUMPY
 * 2       the major and the minor version
 * 2 or 4  the length of the text, little-endian; 2 bytes in version 1
 * any     a Python dictionary: Latin-1, or UTF-8 in version 3
 * </pre>
 *
 * @param length the bytes of all four parts
 */
record NpyHeader(String descr, boolean fortranOrder, Shape shape, long length) {
  static final String FORMAT = ".npy";

  private static final byte[] MAGIC = Signatures.NPY_MAGIC.getBytes(ISO_8859_1);
  private static final int VERSION_AT = 6;
  private static final int LENGTH_AT = 8;
  private static final int DATA_ALIGNMENT = 64;

  static NpyHeader read(ByteSource source, Limits limits) throws IOException {
    byte[] head = Sources.read(source, 0, Math.min(source.size(), LENGTH_AT + Integer.BYTES));
    if (!Signatures.isNpy(head)) {
      throw malformed(0, head.length == 0 ? "it is empty" : "it does not start with \\x93NUMPY");
    }
    if (head.length < LENGTH_AT + Integer.BYTES) {
      throw malformed(head.length, "it ends before its header");
    }
    int major = Byte.toUnsignedInt(head[VERSION_AT]);
    int minor = Byte.toUnsignedInt(head[VERSION_AT + 1]);
    if (major < 1 || major > 3 || minor != 0) {
      throw malformed(
          VERSION_AT, "the version is " + major + "." + minor + "; 1.0, 2.0 and 3.0 are read");
    }
    ByteBuffer fields = ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN);
    long textBytes =
        major == 1 ? fields.getChar(LENGTH_AT) : Integer.toUnsignedLong(fields.getInt(LENGTH_AT));
    int start = LENGTH_AT + (major == 1 ? Short.BYTES : Integer.BYTES);
    if (textBytes > limits.maxDescriptorBytes()) {
      throw malformed(
          LENGTH_AT,
          "the header has " + textBytes + " bytes; the limit is " + limits.maxDescriptorBytes());
    }
    if (textBytes > source.size() - start) {
      throw malformed(
          source.size(),
          "the header needs " + textBytes + " bytes; found " + (source.size() - start));
    }
    // Only the field names of a record can be other than ASCII, and records are refused.
    String text = new String(Sources.read(source, start, textBytes), ISO_8859_1);
    return new NpyDictionary(text, start).parse();
  }

  /** Returns a header of version 1, which has room for any shape. */
  static byte[] encode(String descr, boolean fortranOrder, Shape shape) {
    String sizes =
        Arrays.stream(shape.toArray())
            .mapToObj(Long::toString)
            .collect(Collectors.joining(", ", "(", shape.rank() == 1 ? ",)" : ")"));
    String text =
        "{'descr': '"
            + descr
            + "', 'fortran_order': "
            + (fortranOrder ? "True" : "False")
            + ", 'shape': "
            + sizes
            + ", }";
    int start = LENGTH_AT + Short.BYTES;
    text += " ".repeat(Math.floorMod(-(start + text.length() + 1), DATA_ALIGNMENT)) + "\n";
    return ByteBuffer.allocate(start + text.length())
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(MAGIC)
        .put(new byte[] {1, 0})
        .putChar((char) text.length())
        .put(text.getBytes(ISO_8859_1))
        .array();
  }

  static MalformedFileException malformed(long offset, String why) {
    return new MalformedFileException(FORMAT, offset, why);
  }
}
