package io.hurray4j.conformance;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Names some checks: one, all of a vector's, or all below a part of an id such as {@code
 * layout/coo}. A {@code *} stands for any text. Immutable.
 */
public final class Glob {
  private final String text;
  private final String start;
  private final Pattern pattern;
  private final boolean mayPass;

  private Glob(String text, boolean mayPass) {
    this.mayPass = mayPass;
    this.text = text;
    this.start = text.replaceFirst("/$", "").split("\\*", -1)[0];
    this.pattern =
        Pattern.compile(
            Stream.of(text.replaceFirst("/$", "").split("\\*+", -1))
                .map(Pattern::quote)
                .collect(Collectors.joining(".*", "", "([/:].*)?")));
  }

  /** Returns the glob that {@code text} spells. */
  public static Glob of(String text) {
    return new Glob(text, false);
  }

  /**
   * Reads a list with one glob a line, in which {@code #} starts a comment. A {@code ?} before a
   * glob means that its checks may pass or fail.
   */
  public static List<Glob> parseLines(String lines) {
    return lines
        .replace("\uFEFF", "")
        .lines()
        .map(line -> line.replaceFirst("#.*", "").strip())
        .filter(line -> !line.isEmpty())
        .map(line -> new Glob(line.replaceFirst("^\\? *", ""), line.startsWith("?")))
        .toList();
  }

  /** Returns whether any of the globs names the check. */
  public static boolean anyMatches(List<Glob> globs, Check check) {
    String name = check.name();
    return globs.stream().anyMatch(glob -> glob.matches(name));
  }

  /** Returns whether, as a known failure, this also allows its checks to pass. */
  boolean mayPass() {
    return mayPass;
  }

  /** Returns whether this names the check. */
  public boolean matches(Check check) {
    return matches(check.name());
  }

  /** Returns whether this names the check that has this name. */
  public boolean matches(String name) {
    // A list of known failures has thousands of names, and most differ early.
    return name.startsWith(start) && pattern.matcher(name).matches();
  }

  @Override
  public String toString() {
    return text;
  }
}
