package io.hurray4j.transport.internal.unix;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Libc.Call;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * An exclusive {@code flock} on the directory of a socket's file. Servers in Java and Python hold
 * it while they probe, unlink and bind, so that none takes another's new socket for a dead one. It
 * leaves no file behind, and the kernel releases it when its holder dies.
 */
public final class DirectoryLock implements AutoCloseable {
  private static final DirectoryLock NONE = new DirectoryLock(-1);
  private static final Duration BIND_WAIT = Duration.ofSeconds(5);
  private static final Duration REMOVE_WAIT = Duration.ofSeconds(1);
  private static final long RETRY_NANOS = 500_000;

  private static final int O_RDONLY_CLOEXEC = 0x8_0000;
  private static final int O_NONBLOCK = 0x800;
  private static final int LOCK_EX_NB = 2 | 4;
  private static final Call OPEN = new Call("open", JAVA_INT, JAVA_LONG, JAVA_INT);
  private static final Call FLOCK = new Call("flock", JAVA_INT, JAVA_INT, JAVA_INT);

  private final int directory;

  private DirectoryLock(int directory) {
    this.directory = directory;
  }

  /** Takes the lock for binding {@code path}, and throws if its holder keeps it for too long. */
  public static DirectoryLock toBind(String path) throws IOException {
    return UnixSockets.isAbstract(path) ? NONE : acquire(Path.of(path), BIND_WAIT);
  }

  /** Takes the lock for removing {@code file}, or goes without if its holder keeps it. */
  static DirectoryLock toRemove(Path file) {
    try {
      return acquire(file, REMOVE_WAIT);
    } catch (IOException held) {
      return NONE;
    }
  }

  private static DirectoryLock acquire(Path file, Duration wait) throws IOException {
    Path parent = file.toAbsolutePath().getParent();
    if (!Libc.IS_SUPPORTED || parent == null) {
      return NONE;
    }
    DirectoryLock lock = NONE;
    long deadline = System.nanoTime() + wait.toNanos();
    try (Arena arena = Arena.ofConfined()) {
      long name = CValues.string(arena, parent.toString()).address();
      lock = new DirectoryLock((int) OPEN.invoke(name, O_RDONLY_CLOEXEC | O_NONBLOCK));
      while (FLOCK.invokeUnlessBlocked(lock.directory, LOCK_EX_NB) < 0) {
        if (System.nanoTime() - deadline > 0) {
          lock.close();
          throw new IOException(
              "another process has held the lock (flock) on %s for %d s"
                  .formatted(parent, wait.toSeconds()));
        }
        LockSupport.parkNanos(RETRY_NANOS);
      }
      return lock;
    } catch (SystemCallException cannotLock) {
      // The directory is unreadable, or on NFS. If it is missing, binding says so.
      lock.close();
      return NONE;
    }
  }

  @Override
  public void close() {
    if (directory >= 0) {
      Libc.close(directory);
    }
  }
}
