package io.hurray4j.transport.internal.unix;

import io.hurray4j.runtime.internal.linux.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The file of a listening Unix socket. An abstract socket has none, and then this does nothing. */
public final class SocketFile {
  private static final System.Logger LOG = System.getLogger(SocketFile.class.getName());
  private static final int TYPE_BITS = 0xF000;
  private static final int SOCKET = 0xC000;

  private final Path file;
  // The inode. No other file can get its number while the socket is open.
  private final @Nullable Object identity;

  private SocketFile(Path file, @Nullable Object identity) {
    this.file = file;
    this.identity = identity;
  }

  /**
   * Makes {@code path} free to bind, removing a socket that a dead process left there. Netty's
   * epoll would remove anything, a live server's socket or a regular file too. Hold the {@link
   * DirectoryLock} from here until the socket listens.
   */
  public static void claim(String path, int socketType) throws IOException {
    Path file = Path.of(path);
    if (UnixSockets.isAbstract(path) || !Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    if (!Libc.IS_SUPPORTED
        || ((int) Files.getAttribute(file, "unix:mode", LinkOption.NOFOLLOW_LINKS) & TYPE_BITS)
            != SOCKET) {
      throw new IOException(path + " exists already");
    }
    if (!UnixSockets.isAbandoned(path, socketType)) {
      throw new IOException(path + " is in use by another process");
    }
    Files.delete(file);
  }

  /** Removes the file at {@code path} if it is a listening socket of this type. */
  static void removeIfListening(String path, int socketType) throws IOException {
    Path file = Path.of(path);
    if (!UnixSockets.isAbstract(path)
        && !Files.isSymbolicLink(file)
        && UnixSockets.isListening(path, socketType)) {
      Files.delete(file);
    }
  }

  /**
   * Takes charge of a socket that has just been bound. It gets mode 0600; or 0666 if other users
   * are admitted, and then only the check of each peer's user id keeps the rest out.
   */
  public static SocketFile adopt(String path, boolean admitsOthers) throws IOException {
    Path file = Path.of(path).toAbsolutePath();
    if (UnixSockets.isAbstract(path)) {
      return new SocketFile(file, null);
    }
    if (file.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      Files.setPosixFilePermissions(
          file, PosixFilePermissions.fromString(admitsOthers ? "rw-rw-rw-" : "rw-------"));
    }
    return new SocketFile(file, identityOf(file));
  }

  /** Removes the file, unless another has taken its place. Call it before the socket is closed. */
  public void remove() {
    if (identity != null) {
      try (DirectoryLock lock = DirectoryLock.toRemove(file)) {
        removeIfOurs();
      }
    }
  }

  private void removeIfOurs() {
    try {
      if (identity != null && identity.equals(identityOf(file))) {
        Files.delete(file);
      }
    } catch (IOException e) {
      LOG.log(System.Logger.Level.WARNING, "could not remove " + file, e);
    }
  }

  /**
   * Runs {@code close}, which deletes whatever is at the path, as closing a channel that Netty has
   * bound does. It removes our file, and puts back one that was not ours.
   */
  public void closeSparingOthers(Runnable close) {
    Path spare = file.resolveSibling(".hurray4j-" + UUID.randomUUID());
    try (DirectoryLock lock = DirectoryLock.toRemove(file)) {
      removeIfOurs();
      Object found = identityOf(file);
      boolean isForeign = found != null && !found.equals(identity);
      try {
        if (isForeign) {
          Files.createLink(spare, file);
        }
      } finally {
        close.run();
      }
      if (isForeign) {
        Files.move(spare, file, StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException e) {
      LOG.log(System.Logger.Level.WARNING, "could not keep another server's " + file, e);
    }
  }

  private static @Nullable Object identityOf(Path file) {
    try {
      return Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
          .fileKey();
    } catch (IOException gone) {
      return null;
    }
  }
}
