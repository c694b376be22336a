package io.hurray4j.cli.console;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Finds arguments that are not text in the locale's encoding. The JVM replaces their bytes with
 * U+FFFD, so two such names would be one file, or one key.
 */
public final class Arguments {
  private static final char REPLACEMENT = 0xFFFD;

  private Arguments() {}

  /** Refuses the first of this process's own arguments that lost bytes when it was decoded. */
  public static void requireText(String[] args) throws CommandException {
    for (int i = 0; i < args.length; i++) {
      if (args[i].indexOf(REPLACEMENT) >= 0) {
        Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding"), UTF_8);
        if (!Arrays.equals(args[i].getBytes(charset), asGiven(args.length - i))) {
          throw CommandException.usage(
              "argument "
                  + (i + 1)
                  + ", "
                  + Text.quote(args[i])
                  + ", has bytes that are not "
                  + charset
                  + ", so it cannot be represented");
        }
      }
    }
  }

  /**
   * Returns the bytes of an argument, counting from the last as 1, or none if there is no telling.
   */
  private static byte[] asGiven(int fromEnd) {
    try {
      String[] words = Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1).split("\0", -1);
      int index = words.length - 1 - fromEnd; // A zero ends the last one too.
      return index < 0 ? new byte[0] : words[index].getBytes(ISO_8859_1);
    } catch (IOException noProc) {
      return new byte[0];
    }
  }
}
