package io.hurray4j.transport.internal.unix;

import io.hurray4j.runtime.internal.linux.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.jspecify.annotations.Nullable;

/** The files of listening Unix sockets. An abstract socket has none. */
public final class SocketFiles {
  private static final int TYPE_BITS = 0xF000;
  private static final int SOCKET = 0xC000;

  private SocketFiles() {}

  /**
   * Makes {@code path} free to bind, removing a socket that a dead process left there. Netty's
   * epoll would remove anything, a live server's socket or a regular file too.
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

  /** Gives a bound socket mode 0600, and returns its file if it has one. */
  public static @Nullable Path restrict(String path) throws IOException {
    if (UnixSockets.isAbstract(path)) {
      return null;
    }
    Path file = Path.of(path);
    if (file.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    }
    return file;
  }

  public static void remove(@Nullable Path file) {
    try {
      if (file != null) {
        Files.deleteIfExists(file);
      }
    } catch (IOException e) {
      System.getLogger(SocketFiles.class.getName())
          .log(System.Logger.Level.WARNING, "could not remove " + file, e);
    }
  }
}
