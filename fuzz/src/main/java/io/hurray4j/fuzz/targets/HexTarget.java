package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.check;
import static io.hurray4j.fuzz.targets.Checks.same;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.formats.HexInputStream;
import io.hurray4j.formats.MalformedHexException;
import io.hurray4j.formats.internal.Signatures;
import io.hurray4j.fuzz.recipe.HexRecipe;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Reads an input as hex text; then prints it as hex, and reads that. */
final class HexTarget {
  // A * line stands for up to 1 GiB.
  private static final int MOST_READ = 1 << 16;
  private static final Pattern PLAIN = Pattern.compile("(?:\\p{XDigit}{2}|[ \\n])*+");

  private record Outcome(OpaqueBytes bytes, String fault) {}

  private HexTarget() {}

  static void run(byte[] input) throws IOException {
    Outcome whole = Checks.bounded(input, () -> read(new ByteArrayInputStream(input), input));
    same("splitting changes nothing", whole, read(new Trickle(input), input));

    // Two spaces after eight digits can start a row of a dump, whose offset is not data.
    String text = new String(input, ISO_8859_1);
    if (PLAIN.matcher(text).matches() && !text.contains("  ")) {
      byte[] expected = HexFormat.of().parseHex(text.replaceAll("\\s", ""));
      same(
          "plain hex is what the JDK makes of it",
          new Outcome(OpaqueBytes.copyOf(expected), ""),
          whole);
    }

    byte[] printed = HexRecipe.print(input);
    check(Signatures.isText(printed), "printed hex is text", printed);
    same(
        "printed bytes read back",
        new Outcome(OpaqueBytes.copyOf(input), ""),
        read(new Trickle(printed), printed));
  }

  private static Outcome read(InputStream text, byte[] all) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    byte[] piece = new byte[text instanceof Trickle ? 8 : 4096];
    String fault = "";
    try (InputStream hex = HexInputStream.of(text)) {
      while (bytes.size() < MOST_READ) {
        int count = hex.read(piece, 0, Math.min(piece.length, MOST_READ - bytes.size()));
        if (count < 0) {
          break;
        }
        bytes.write(piece, 0, count);
      }
    } catch (MalformedHexException e) {
      fault = String.valueOf(e.getMessage());
      Checks.checkMessage(fault);
      check(
          e.line() >= 1 && e.column() >= 1 && e.line() + e.column() <= all.length + 3,
          "a fault points into the text",
          fault);
    }
    return new Outcome(OpaqueBytes.copyOf(bytes.toByteArray()), fault);
  }
}
