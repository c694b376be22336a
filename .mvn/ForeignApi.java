import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes JDK 21's {@code java.lang.foreign} to a folder, without its preview marks, for javac's
 * {@code --patch-module}.
 *
 * <p>That API became final in JDK 22. Code that was compiled with {@code --enable-preview} runs
 * only on JDK 21 and only with that flag, but the JVM does not ask for it of other code. So we
 * compile against the API as JDK 21 has it, and javac still refuses everything else that 21 lacks.
 */
final class ForeignApi {
  private ForeignApi() {}

  public static void main(String[] args) throws IOException {
    Path target = Path.of(args[0]);
    if (Runtime.version().feature() == 21) {
      copy(Path.of(URI.create("jrt:/java.base")), target);
      return;
    }
    // A later JDK keeps the API of earlier ones in folders named by their releases; L is 21.
    Path symbols = Path.of(System.getProperty("java.home"), "lib", "ct.sym");
    try (FileSystem archive = FileSystems.newFileSystem(symbols)) {
      for (Path releases : list(archive.getPath("/"), "*L*")) {
        copy(releases.resolve("java.base"), target);
      }
    }
  }

  private static void copy(Path module, Path target) throws IOException {
    List<Path> files = list(module.resolve("java/lang/foreign"), "*.{class,sig}");
    files.addAll(list(module.resolve("java/nio/channels"), "FileChannel.*")); // It maps segments.
    for (Path file : files) {
      // The marks are annotations, and javac skips an attribute whose name it does not know.
      String unmarked =
          Files.readString(file, ISO_8859_1).replace("isibleAnnotations", "isible_Unmarked__");
      Path copy = target.resolve(module.relativize(file).toString().replace(".sig", ".class"));
      Files.createDirectories(copy.getParent());
      Files.writeString(copy, unmarked, ISO_8859_1);
    }
  }

  private static List<Path> list(Path folder, String glob) throws IOException {
    List<Path> found = new ArrayList<>();
    if (Files.isDirectory(folder)) {
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, glob)) {
        files.forEach(found::add);
      }
    }
    return found;
  }
}
