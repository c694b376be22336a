package io.hurray4j.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.DescriptorHeader;
import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;

/** What an input is taken to be. */
enum Kind {
  HANDLE,
  TABLE,
  DESCRIPTOR,
  STREAM,
  FILE;

  private static final byte[] FILE_MAGIC = "HRRYFILE".getBytes(US_ASCII);
  private static final int SHARED_MAGIC_BYTES = 4;

  /**
   * Tells the kind from the name and the magic bytes. A descriptor and a stream start alike, so it
   * is a descriptor if nothing follows the first.
   *
   * @param hint what to try, if it is none of them
   */
  static Kind of(Input input, String hint) throws IOException {
    String name = input.baseName().toLowerCase(Locale.ROOT);
    if (name.endsWith(".hrry") || name.endsWith(".hrs")) {
      return name.endsWith(".hrs") ? STREAM : FILE;
    }
    byte[] head = input.peek(DescriptorHeader.PREFIX_BYTES);
    if (head.length == 0 || !startsLikeMagic(head, SHARED_MAGIC_BYTES)) {
      String found = head.length == 0 ? "it is empty" : "it does not start with HRRY";
      throw new FormatException(
          new Finding(Rule.NOT_HURRAY_DATA, 0, "not Hurray data: " + found + ". " + hint));
    }
    if (head.length > SHARED_MAGIC_BYTES && startsLikeMagic(head, FILE_MAGIC.length)) {
      return FILE;
    }
    int length = DescriptorHeader.length(head, Limits.defaults(), finding -> {});
    return length < 0 || input.peek(length + 1).length <= length ? DESCRIPTOR : STREAM;
  }

  private static boolean startsLikeMagic(byte[] head, int length) {
    int compared = Math.min(head.length, length);
    return Arrays.equals(head, 0, compared, FILE_MAGIC, 0, compared);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
