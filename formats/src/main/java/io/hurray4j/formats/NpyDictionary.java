package io.hurray4j.formats;

import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the Python dictionary in a {@code .npy} header, without evaluating it. */
final class NpyDictionary {
  private static final Pattern SPACE = Pattern.compile("\\s*+");
  // Python 2 wrote u before some strings, and L after some numbers.
  private static final Pattern STRING = Pattern.compile("u?(?:'([^'\\\\]*+)'|\"([^\"\\\\]*+)\")");
  private static final Pattern SIZE = Pattern.compile("(\\d++)L?");
  private static final Pattern TRUTH = Pattern.compile("True|False");

  private final String text;
  private final long start;
  private int at;

  /** Takes text of one byte a character, which starts at {@code start} in its file. */
  NpyDictionary(String text, long start) {
    this.text = text;
    this.start = start;
  }

  NpyHeader parse() throws IOException {
    String descr = null;
    Boolean fortranOrder = null;
    Shape shape = null;
    expect('{');
    while (!take('}')) {
      int keyAt = at;
      String key = string();
      expect(':');
      if (key.equals("descr") && descr == null) {
        descr = descr();
      } else if (key.equals("fortran_order") && fortranOrder == null) {
        fortranOrder = match(TRUTH, "True or False").group().equals("True");
      } else if (key.equals("shape") && shape == null) {
        shape = shape();
      } else {
        throw NpyHeader.malformed(
            start + keyAt, "the key " + Text.quote(key) + " is unknown or repeated");
      }
      if (!take(',')) {
        expect('}');
        break;
      }
    }
    if (skipSpace() < text.length()) {
      throw expected("the end of the header");
    }
    if (descr == null || fortranOrder == null || shape == null) {
      String missing = descr == null ? "descr" : shape == null ? "shape" : "fortran_order";
      throw NpyHeader.malformed(start, "the header has no '" + missing + "'");
    }
    return new NpyHeader(descr, fortranOrder, shape, start + text.length());
  }

  private String descr() throws IOException {
    if (take('[') || take('(')) {
      throw new NotRepresentableException(
          "Hurray has no type for a structured dtype; save each field as an array of its own");
    }
    return string();
  }

  private Shape shape() throws IOException {
    long[] sizes = new long[Shape.MAX_RANK];
    int rank = 0;
    expect('(');
    while (!take(')')) {
      if (rank == sizes.length) {
        throw new NotRepresentableException(
            "Hurray cannot hold the array: it has more than " + rank + " dimensions");
      }
      Matcher size = match(SIZE, "a size of 0 or more");
      try {
        sizes[rank++] = Long.parseLong(size.group(1));
      } catch (NumberFormatException e) {
        at = size.start();
        throw expected("a size below 2^63");
      }
      if (!take(',')) {
        expect(')');
        break;
      }
    }
    return Shape.of(Arrays.copyOf(sizes, rank));
  }

  private String string() throws MalformedFileException {
    Matcher quoted = match(STRING, "a string in quotes");
    return quoted.group(quoted.group(1) != null ? 1 : 2);
  }

  private Matcher match(Pattern pattern, String what) throws MalformedFileException {
    Matcher matcher = pattern.matcher(text).region(skipSpace(), text.length());
    if (!matcher.lookingAt()) {
      throw expected(what);
    }
    at = matcher.end();
    return matcher;
  }

  private void expect(char wanted) throws MalformedFileException {
    if (!take(wanted)) {
      throw expected("'" + wanted + "'");
    }
  }

  private boolean take(char wanted) {
    boolean found = skipSpace() < text.length() && text.charAt(at) == wanted;
    at += found ? 1 : 0;
    return found;
  }

  private int skipSpace() {
    Matcher space = SPACE.matcher(text).region(at, text.length());
    at = space.lookingAt() ? space.end() : at;
    return at;
  }

  private MalformedFileException expected(String what) {
    String found =
        at == text.length()
            ? "the end of the header"
            : Text.quote(text.substring(at, Math.min(text.length(), at + 24)).stripTrailing());
    return NpyHeader.malformed(start + at, "expected " + what + "; found " + found);
  }
}
