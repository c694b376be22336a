package io.hurray4j.fuzz.recipe;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.BiFunction;

/** Prints bytes as the tools that people paste from do. */
public final class HexRecipe {
  private static final HexFormat SPACED = HexFormat.ofDelimiter(" ");

  private HexRecipe() {}

  /** Returns {@code bytes} as text, in a style that the last of them choose. */
  public static byte[] print(byte[] bytes) {
    Recipe recipe = new Recipe(bytes).fromEnd();
    String text =
        switch (recipe.below(8)) {
          case 0 -> HexFormat.of().formatHex(bytes);
          case 1 ->
              HexFormat.ofDelimiter(recipe.pick(List.of(" ", ":", "-", ", ", "\n")))
                  .withUpperCase()
                  .formatHex(bytes);
          case 2 ->
              "unsigned char data[] = {\n  "
                  + HexFormat.ofDelimiter(", ").withPrefix("0x").formatHex(bytes)
                  + "\n};";
          case 3 ->
              "new byte[] {"
                  + HexFormat.ofDelimiter(", ").withPrefix("(byte) 0x").formatHex(bytes)
                  + "} // data";
          case 4 -> python(bytes);
          case 5 -> xxd(bytes, (int) recipe.pick(16, 5, 32), (int) recipe.pick(2, 1, 4));
          case 6 -> hexdump(bytes);
          default ->
              rows(
                  bytes,
                  16,
                  (at, row) ->
                      String.format(
                          "|%08x| %-47s |%-16s|\n", at, SPACED.formatHex(row), column(row)));
        };
    return text.replace("\n", recipe.pick(List.of("\n", "\r\n")))
        .getBytes(recipe.oneIn(8) ? UTF_16 : UTF_8);
  }

  private static String python(byte[] bytes) {
    StringBuilder text = new StringBuilder("b'");
    for (byte value : bytes) {
      if (value == '\\' || value == '\'') {
        text.append('\\').append((char) value);
      } else if (value >= ' ' && value < 0x7F) {
        text.append((char) value);
      } else {
        text.append(value == '\n' ? "\\n" : "\\x" + SPACED.toHexDigits(value));
      }
    }
    return text.append('\'').toString();
  }

  private static String xxd(byte[] bytes, int width, int group) {
    String format = "%08x: %-" + (2 * width + Math.ceilDiv(width, group)) + "s %s\n";
    return rows(
        bytes,
        width,
        (at, row) ->
            String.format(
                format,
                at,
                rows(row, group, (ignored, part) -> HexFormat.of().formatHex(part) + " "),
                column(row)));
  }

  private static String hexdump(byte[] bytes) {
    String rows =
        rows(
            bytes,
            16,
            (at, row) -> {
              if (at > 0 && Arrays.equals(row, Arrays.copyOfRange(bytes, at - 16, at))) {
                return "*\n";
              }
              String halves = rows(row, 8, (ignored, half) -> SPACED.formatHex(half) + "  ");
              return String.format("%08x  %-50s|%s|\n", at, halves, column(row));
            });
    return bytes.length == 0
        ? ""
        : rows.replaceAll("(?m)(^\\*\n)++", "*\n") + String.format("%08x\n", bytes.length);
  }

  private static String rows(byte[] bytes, int width, BiFunction<Integer, byte[], String> row) {
    StringBuilder text = new StringBuilder();
    for (int at = 0; at < bytes.length; at += width) {
      text.append(row.apply(at, Arrays.copyOfRange(bytes, at, Math.min(at + width, bytes.length))));
    }
    return text.toString();
  }

  private static String column(byte[] row) {
    return new String(row, ISO_8859_1).replaceAll("[^ -~]", ".");
  }
}
