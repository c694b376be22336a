package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.HurrayFileWriter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What a command does to the file that it replaces, and to the folder around it. */
@EnabledOnOs(OS.LINUX)
class OutputFilesIT {
  private static final int NOBODY = 65534;

  @TempDir Path directory;
  private Path in;
  private Path out;

  @BeforeEach
  void makeFiles() throws IOException {
    in = Checkpoints.file(directory.resolve("in.safetensors"), Checkpoints.header(0, 1, 4), 4);
    out = Files.createDirectory(directory.resolve("out"));
  }

  private static Run convert(Path from, Path to) throws Exception {
    return Run.toEnd(Run.launcher("32m", "convert", from, to));
  }

  /** Runs a command with {@code last} as its last argument, in the quoting of bash's $'...'. */
  private Run withBytes(String last, Object... args) throws Exception {
    ProcessBuilder builder = Run.launcher("32m", args).directory(out.toFile());
    builder.command().addAll(0, List.of("bash", "-c", "exec \"$@\" $'" + last + "'", "-"));
    builder.environment().put("LC_ALL", "C.UTF-8");
    return Run.toEnd(builder);
  }

  @Test
  void aNameOrKeyThatIsNotUtf8IsRefused() throws Exception {
    withBytes("a\\xff.hrry", "convert", in).assertFailed(2, "has bytes that are not UTF-8");
    withBytes("k\\xfe", "convert", in, "a.hrry", "--key").assertFailed(2, "argument 5");
    assertThat(out).isEmptyDirectory();
  }

  @Test
  void aNameThatReallyHasTheReplacementCharacterIsWritten() throws Exception {
    assertThat(withBytes("a\\xef\\xbf\\xbd.hrry", "convert", in).exitCode()).isZero();
    assertThat(out).isNotEmptyDirectory();
  }

  @Test
  void aReadOnlyFileAndABrokenLinkAreRefused() throws Exception {
    Path kept = Files.writeString(out.resolve("kept.hrry"), "precious");
    Files.setPosixFilePermissions(kept, PosixFilePermissions.fromString("r--r--r--"));
    Path link = Files.createSymbolicLink(out.resolve("link.hrry"), Path.of("unmounted/a.hrry"));

    convert(in, kept).assertFailed(2, "it is read-only");
    convert(in, link).assertFailed(2, "it is a broken link");

    assertThat(kept).hasContent("precious");
    assertThat(link).isSymbolicLink();
    assertThat(out.toFile().list()).hasSize(2);
  }

  @Test
  void rootKeepsTheOwnerOfAFileThatItReplaces() throws Exception {
    Run.assumeRoot();
    Path theirs = ownedByNobody("rw-r-----");

    assertThat(convert(in, theirs).exitCode()).isZero();

    assertThat(Files.size(theirs)).isGreaterThan(4096);
    assertThat(Files.readAttributes(theirs, "unix:uid,gid"))
        .isEqualTo(Map.of("uid", NOBODY, "gid", NOBODY));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(theirs)))
        .isEqualTo("rw-r-----");
  }

  @Test
  void aProcessThatCannotKeepTheOwnerLeavesTheFile() throws Exception {
    Run.assumeRoot();
    Path theirs = ownedByNobody("rw-rw-rw-");
    ProcessBuilder withoutChown = Run.launcher("32m", "convert", in, theirs);
    withoutChown
        .command()
        .addAll(0, List.of("setpriv", "--bounding-set=-chown", "--inh-caps=-chown"));

    Run.toEnd(withoutChown).assertFailed(2, "it belongs to nobody");

    assertThat(theirs).hasContent("theirs");
    assertThat(out.toFile().list()).hasSize(1);
  }

  private Path ownedByNobody(String permissions) throws IOException {
    Path file = Files.writeString(out.resolve("theirs.hrry"), "theirs");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(permissions));
    Files.setAttribute(file, "unix:uid", NOBODY);
    return Files.setAttribute(file, "unix:gid", NOBODY);
  }

  @Test
  void theFilesOfKilledWritersDoNotPileUp() throws Exception {
    for (int i = 0; i < 3; i++) {
      startWriting("large" + i + ".hrs").destroyForcibly().waitFor();
      assertThat(out.toFile().list()).hasSize(1);
    }
    assertThat(convert(in, out.resolve("a.hrry")).exitCode()).isZero();
    assertThat(out.toFile().list()).containsExactly("a.hrry");
  }

  @Test
  void theFilesOfLiveWritersAreLeftAlone() throws Exception {
    Path first = Files.writeString(out.resolve("first.hrry"), "old");
    try (HurrayFileWriter live =
        HurrayFileWriter.create(first, HurrayFileWriter.Options.defaults())) {
      assertThat(Run.of("convert", in, out.resolve("this-process.hrry")).exitCode()).isZero();
      assertThat(convert(in, out.resolve("another.hrry")).exitCode()).isZero();
      live.commit();
    }
    assertThat(out.toFile().list())
        .containsExactlyInAnyOrder("first.hrry", "this-process.hrry", "another.hrry");
  }

  /** Starts a long conversion, and returns once it has written to its hidden file. */
  private Process startWriting(String name) throws Exception {
    long count = 64L << 30;
    Path large =
        Checkpoints.file(
            directory.resolve("large.safetensors"),
            "{" + Checkpoints.member("a", "BOOL", 0, count) + "}",
            count);
    Set<File> before = Set.of(out.toFile().listFiles());
    Process process = Run.launcher("32m", "convert", large, out.resolve(name)).start();
    while (Stream.of(out.toFile().listFiles())
        .noneMatch(file -> !before.contains(file) && file.length() > 0)) {
      assertThat(process.waitFor(10, TimeUnit.MILLISECONDS)).as("it has ended").isFalse();
    }
    return process;
  }
}
