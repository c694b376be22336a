package io.hurray4j.cli.files;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import io.hurray4j.formats.internal.Signatures;
import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The formats that a command can read, and how an input's is detected. */
public enum InputFormat {
  HANDLE(""),
  TABLE(""),
  DESCRIPTOR(""),
  STREAM(".hrs"),
  FILE(".hrry"),
  NPY(".npy"),
  SAFETENSORS(".safetensors");

  private static final byte[] FILE_MAGIC = "HRRYFILE".getBytes(US_ASCII);
  private static final int SHARED_MAGIC_BYTES = 4;

  private final String ending;

  InputFormat(String ending) {
    this.ending = ending;
  }

  /** Returns how the name of such a file ends, or nothing if there is no custom. */
  public String ending() {
    return ending;
  }

  /** Returns the kind that a file's name states, or null if it states none. */
  public static @Nullable InputFormat ofName(String name) {
    for (InputFormat kind : values()) {
      if (!kind.ending.isEmpty() && name.toLowerCase(Locale.ROOT).endsWith(kind.ending)) {
        return kind;
      }
    }
    return null;
  }

  /**
   * Tells the kind from the name and the magic bytes. A descriptor and a stream start alike, so it
   * is a descriptor if nothing follows the first.
   *
   * @param hint what to try, if it is none of them
   */
  public static InputFormat of(Input input, String hint) throws IOException {
    if (input.isCheckpoint()) {
      return SAFETENSORS;
    }
    InputFormat named = ofName(input.baseName());
    if (named == STREAM || named == FILE) {
      return named;
    }
    byte[] head = input.peek(DescriptorHeader.PREFIX_BYTES);
    if (Signatures.isNpy(head)) {
      return NPY;
    } else if (head.length == 0 || !startsLikeMagic(head, SHARED_MAGIC_BYTES)) {
      if (Signatures.isLikelySafetensors(head)) {
        return SAFETENSORS;
      } else if (named != null) {
        return named; // Its own reader says best what is wrong with it.
      }
      String found = whatElse(head);
      throw new FormatException(
          new Finding(Rule.NOT_HURRAY_DATA, 0, "not Hurray data: " + found + ". " + hint));
    }
    if (head.length > SHARED_MAGIC_BYTES && startsLikeMagic(head, FILE_MAGIC.length)) {
      return FILE;
    }
    int length = DescriptorHeader.length(head, Limits.defaults(), finding -> {});
    return length < 0 || input.peek(length + 1).length <= length ? DESCRIPTOR : STREAM;
  }

  /** Returns whether such an input is descriptors and buffers in turn, with no index. */
  public boolean isStream() {
    return this == STREAM || this == DESCRIPTOR;
  }

  private static String whatElse(byte[] head) {
    if (head.length == 0) {
      return "it is empty";
    }
    return new String(head, US_ASCII).startsWith("PK\3\4")
        ? "it is a zip archive, as .npz files and PyTorch checkpoints are; unzip gives the arrays"
            + " of an .npz"
        : "it does not start with HRRY";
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
