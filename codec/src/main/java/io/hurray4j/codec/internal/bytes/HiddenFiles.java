package io.hurray4j.codec.internal.bytes;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Names the hidden files of {@link PendingFile}, and removes those that a killed process left. A
 * writer holds a lock on its file, which the kernel drops however the writer ends.
 */
final class HiddenFiles {
  private static final String PREFIX = ".hurray4j-";
  private static final String SUFFIX = ".part";
  private static final int ENTRIES_LISTED_FOR_EACH_WRITE = 1000;

  // Closing any descriptor of a file ends this process's lock on it, so we never open our own.
  // Every copy of this class in one process arrives at the same name.
  private static final String OWN_PREFIX =
      PREFIX
          + ProcessHandle.current().pid()
          + "."
          + ProcessHandle.current().info().startInstant().map(Instant::toEpochMilli).orElse(0L)
          + "-";

  private static @Nullable Path lastFolder;
  private static long writesUntilNextListing;

  private HiddenFiles() {}

  static Path nameBeside(Path target) {
    return target.resolveSibling(OWN_PREFIX + UUID.randomUUID() + SUFFIX);
  }

  /** Marks a new file as in use until its channel closes. Returns false if it was removed first. */
  static boolean claim(Path hidden, FileChannel channel) {
    try {
      return channel.tryLock() != null && Files.exists(hidden);
    } catch (IOException | UnsupportedOperationException noLocksHere) {
      return true; // Then no other process can lock it either, and none removes it.
    }
  }

  static void removeAbandonedBeside(Path target) {
    Path folder = target.getParent();
    if (folder == null || !isListingDue(folder)) {
      return;
    }
    long entries = 0;
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        entries++;
        String name = String.valueOf(file.getFileName());
        if (name.startsWith(PREFIX) && name.endsWith(SUFFIX) && !name.startsWith(OWN_PREFIX)) {
          removeIfAbandoned(file);
        }
      }
    } catch (IOException | DirectoryIteratorException cannotList) {
      // A folder can be writable and not readable. The write says whatever else is wrong.
    }
    noteListing(folder, entries);
  }

  // Listing a large folder before each write would make filling it quadratic.
  private static synchronized boolean isListingDue(Path folder) {
    return !folder.equals(lastFolder) || writesUntilNextListing-- <= 0;
  }

  private static synchronized void noteListing(Path folder, long entries) {
    lastFolder = folder;
    writesUntilNextListing = entries / ENTRIES_LISTED_FOR_EACH_WRITE;
  }

  private static void removeIfAbandoned(Path file) {
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS)) {
      if (channel.tryLock(0, Long.MAX_VALUE, true) != null) {
        Files.delete(file);
      }
    } catch (IOException | OverlappingFileLockException | UnsupportedOperationException leftAlone) {
      // It is another user's, or another thread is removing it.
    }
  }
}
