package io.hurray4j.runtime;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Lazy bytes are those that the file had when they were made, or their load fails. */
class LazyFileTest {
  private static final byte[] OLD = {1, 2, 3, 4};
  private static final byte[] NEW = {5, 6, 7, 8};

  @TempDir Path directory;
  private Path file;
  private Bytes lazy;

  @BeforeEach
  void open() throws IOException {
    file = Files.write(directory.resolve("weights"), OLD);
    lazy = Bytes.lazyFile(file, 0, 2);
  }

  @AfterEach
  void close() {
    lazy.close();
  }

  private static void assertLoadFails(Bytes bytes, String words) {
    assertThatThrownBy(() -> bytes.read().close())
        .isInstanceOf(LoadFailedException.class)
        .hasMessageContainingAll("weights", words);
    assertThat(bytes.isResident()).isFalse();
  }

  @Test
  void refusesAFileThatWasReplacedByARename() throws IOException {
    Files.move(Files.write(directory.resolve("next"), NEW), file, ATOMIC_MOVE);
    assertLoadFails(lazy, "replaced");
  }

  @RepeatedTest(5)
  void refusesAFileThatWasWrittenInPlaceWithItsTimeSetBack() throws IOException {
    FileTime modified = Files.getLastModifiedTime(file);
    Files.write(file, NEW, WRITE);
    Files.setLastModifiedTime(file, modified);
    assertLoadFails(lazy, "changed");
  }

  @Test
  void refusesAFileThatWasCutAndGrewAgain() throws IOException {
    try (FileChannel channel = FileChannel.open(file, WRITE)) {
      channel.truncate(0);
    }
    assertLoadFails(lazy, "changed");
    Files.write(file, NEW);
    assertLoadFails(lazy, "changed");
  }

  @Test
  void refusesAFileThatWasDeletedAndMadeAgain() throws IOException {
    Files.delete(file);
    Files.write(file, NEW);
    assertLoadFails(lazy, "the file was");
  }

  @Test
  void refusesALinkThatNowLeadsElsewhere() throws IOException {
    Path link = Files.createSymbolicLink(directory.resolve("latest-weights"), file);
    try (Bytes linked = Bytes.lazyFile(link, 0, 2)) {
      Files.delete(link);
      Files.createSymbolicLink(link, Files.write(directory.resolve("next"), NEW));
      assertLoadFails(linked, "replaced");
    }
  }

  @Test
  void keepsWhatItHasLoaded() throws IOException {
    assertThat(BytesContract.contents(lazy)).containsExactly(1, 2);
    Files.write(file, NEW);
    assertThat(BytesContract.contents(lazy)).containsExactly(1, 2);
  }
}
