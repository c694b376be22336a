package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Runs our processes as another user, who has no privilege. That user may be unable to read the
 * checkout or the JDK, so it runs a copy of them that is laid out as the bundle is.
 */
public final class OtherUser {
  private static final String TESTS =
      OtherUser.class.getProtectionDomain().getCodeSource().getLocation().getPath();
  private static final String JDK = System.getProperty("java.home");
  private static final String COPY_ALL =
      """
      cd "$0" && mkdir runtime && cp -R "$1/bin" "$1/cli/target/app" . && cp -R "$2" tests &&
      tar -C "$3" -ch --exclude src.zip --ignore-failed-read bin/java conf lib release | tar -C runtime -x &&
      chmod -R a+rX .
      """;
  private static final Path COPY = copy();

  private OtherUser() {}

  /** Makes {@code builder} run the copy as the user {@code id}. */
  public static ProcessBuilder run(int id, ProcessBuilder builder) {
    Map.of(
            Run.ROOT + "/bin/",
            "bin/",
            Run.ROOT + "/cli/target/app/",
            "app/",
            JDK + "/",
            "runtime/",
            TESTS,
            "tests/")
        .forEach(
            (from, to) ->
                builder.command().replaceAll(word -> word.replace(from, COPY + "/" + to)));
    builder
        .command()
        .addAll(0, List.of("setpriv", "--reuid=" + id, "--regid=" + id, "--clear-groups"));
    return builder.directory(COPY.toFile());
  }

  private static Path copy() {
    try {
      Path folder = Files.createTempDirectory("hurray4j-other-user-");
      Runtime.getRuntime().addShutdownHook(new Thread(() -> shell("rm -rf \"$0\"", folder)));
      shell(COPY_ALL, folder);
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void shell(String script, Path folder) {
    ProcessBuilder shell =
        new ProcessBuilder("sh", "-c", script, folder.toString(), Run.ROOT.toString(), TESTS, JDK);
    try {
      assertThat(
              shell
                  .redirectError(ProcessBuilder.Redirect.INHERIT)
                  .start()
                  .onExit()
                  .join()
                  .exitValue())
          .as(script)
          .isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
