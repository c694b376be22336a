package io.hurray4j.codec.internal.bytes;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/** A file that is written under a hidden name, and takes its own only when it is whole. */
public final class PendingFile implements Closeable {
  private final Path target;
  private final Path hidden;
  private final FileChannel channel;

  private PendingFile(Path target, Path hidden, FileChannel channel) {
    this.target = target;
    this.hidden = hidden;
    this.channel = channel;
  }

  public static PendingFile create(Path file) throws IOException {
    boolean exists = Files.exists(file);
    if (exists && !Files.isRegularFile(file)) {
      throw new FileSystemException(file.toString(), null, "it is not a regular file");
    }
    // Through a symbolic link, it is the file that is replaced, and with its own permissions.
    Path target = exists ? file.toRealPath() : file.toAbsolutePath();
    Path hidden = target.resolveSibling(".hurray4j-" + UUID.randomUUID() + ".tmp");
    PendingFile pending =
        new PendingFile(
            target,
            hidden,
            FileChannel.open(hidden, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE));
    try {
      if (exists && target.getFileSystem().supportedFileAttributeViews().contains("posix")) {
        Files.setPosixFilePermissions(hidden, Files.getPosixFilePermissions(target));
      }
      return pending;
    } catch (IOException e) {
      pending.close();
      throw e;
    }
  }

  public FileChannel channel() {
    return channel;
  }

  public void commit() throws IOException {
    channel.force(true);
    channel.close();
    Files.move(hidden, target, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      Files.deleteIfExists(hidden);
    }
  }
}
