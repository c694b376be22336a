package io.hurray4j.codec.internal.bytes;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A file that is written under a hidden name, and takes its own only when it is whole. A file that
 * it replaces passes on its owner, group and permissions.
 */
public final class PendingFile implements Closeable {
  private static final Set<PosixFilePermission> WRITE =
      PosixFilePermissions.fromString("-w--w--w-");
  private static final FileAttribute<?> OWNER_ONLY =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

  private final Path target;
  private final Path hidden;
  private final FileChannel channel;

  private PendingFile(Path target, FileAttribute<?>... attributes) throws IOException {
    this.target = target;
    this.hidden = HiddenFiles.nameBeside(target);
    this.channel =
        FileChannel.open(
            hidden, Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE), attributes);
  }

  /** Starts to write {@code file}, or refuses if what is there may not be replaced. */
  public static PendingFile create(Path file) throws IOException {
    boolean exists = Files.exists(file, LinkOption.NOFOLLOW_LINKS);
    PosixFileAttributes replaced = exists ? checkReplaceable(file) : null;
    // Through a symbolic link, it is the file that is replaced.
    Path target = exists ? file.toRealPath() : file.toAbsolutePath();
    HiddenFiles.removeAbandonedBeside(target);
    while (true) {
      PendingFile pending =
          replaced == null ? new PendingFile(target) : new PendingFile(target, OWNER_ONLY);
      boolean ready = false;
      try {
        ready = pending.prepare(replaced);
        if (ready) {
          return pending;
        }
      } finally {
        if (!ready) {
          pending.close();
        }
      }
    }
  }

  /** Returns the attributes to pass on, or null if the file system has none. */
  private static @Nullable PosixFileAttributes checkReplaceable(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw refusal(file, Files.exists(file) ? "it is not a regular file" : "it is a broken link");
    }
    PosixFileAttributeView view = Files.getFileAttributeView(file, PosixFileAttributeView.class);
    PosixFileAttributes attributes = view == null ? null : view.readAttributes();
    // A rename ignores the file's permissions, and so does root.
    if (!Files.isWritable(file)
        || (attributes != null && Collections.disjoint(attributes.permissions(), WRITE))) {
      throw refusal(file, "it is read-only");
    }
    return attributes;
  }

  /** Returns false if another process took the new file for an abandoned one. */
  private boolean prepare(@Nullable PosixFileAttributes replaced) throws IOException {
    try {
      if (replaced != null) {
        inherit(replaced); // Before the lock, which opening the file again would end.
      }
      return HiddenFiles.claim(hidden, channel);
    } catch (NoSuchFileException removed) {
      return false;
    }
  }

  private void inherit(PosixFileAttributes replaced) throws IOException {
    PosixFileAttributeView view =
        Files.getFileAttributeView(hidden, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
    PosixFileAttributes own = view.readAttributes();
    try {
      if (!own.group().equals(replaced.group())) {
        view.setGroup(replaced.group());
      }
      if (!own.owner().equals(replaced.owner())) {
        view.setOwner(replaced.owner());
      }
    } catch (NoSuchFileException removed) {
      throw removed;
    } catch (FileSystemException notPermitted) {
      String owner = replaced.owner().getName() + ":" + replaced.group().getName();
      throw refusal(target, "it belongs to " + owner + ", and this user cannot keep it so");
    }
    view.setPermissions(replaced.permissions());
  }

  private static FileSystemException refusal(Path file, String why) {
    return new FileSystemException(file.toString(), null, why);
  }

  public FileChannel channel() {
    return channel;
  }

  /** Flushes the file to the disk, and gives it its name. */
  public void commit() throws IOException {
    try (channel) {
      channel.force(true);
      if (!hidden.getFileSystem().equals(FileSystems.getDefault())) {
        channel.close(); // A zip file system has the bytes only then.
      }
      Files.move(hidden, target, StandardCopyOption.ATOMIC_MOVE);
    }
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      Files.deleteIfExists(hidden);
    }
  }
}
