package io.hurray4j.transport.internal.unix;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Libc.Call;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * An exclusive {@code flock} on the directory of a socket's file. Servers in Java and Python hold
 * it while they probe, unlink and bind, so that none takes another's new socket for a dead one. It
 * leaves no file behind, and the kernel releases it when its holder dies.
 *
 * <p>Any user can lock a directory such as {@code /tmp}, so after a few seconds a server goes on
 * without the lock.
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

  /** Takes the lock for binding {@code path}. */
  public static DirectoryLock toBind(String path) {
    return UnixSockets.isAbstract(path) ? NONE : acquire(Path.of(path), BIND_WAIT);
  }

  /** Takes the lock for removing {@code file}. */
  static DirectoryLock toRemove(Path file) {
    return acquire(file, REMOVE_WAIT);
  }

  private static DirectoryLock acquire(Path file, Duration wait) {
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
          return NONE;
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
