package io.hurray4j.runtime.internal.host;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Identifies the contents of a file: two versions differ if it was replaced, written or cut.
 *
 * @param key the device and inode, where the file system has them
 * @param changed the time of the last change, which on Unix no program can set back
 */
record FileVersion(@Nullable Object key, long byteSize, FileTime changed) {
  private static final Duration CLOCK_TICK = Duration.ofMillis(20);
  private static final Duration COARSE_CLOCK_TICK = Duration.ofSeconds(2);

  static FileVersion of(Path file) throws IOException {
    boolean unix = file.getFileSystem().supportedFileAttributeViews().contains("unix");
    String time = unix ? "ctime" : "lastModifiedTime";
    Map<String, Object> found =
        Files.readAttributes(file, (unix ? "unix:" : "") + "fileKey,size," + time);
    return new FileVersion(
        found.get("fileKey"),
        (Long) requireNonNull(found.get("size")),
        (FileTime) requireNonNull(found.get(time)));
  }

  /**
   * Waits until another change would get another time. A file system's clock moves in ticks, and
   * two writes within one tick leave the same version. Only a file that was just written waits.
   */
  void awaitNextTick() {
    Instant time = changed.toInstant();
    Duration tick =
        time.equals(time.truncatedTo(ChronoUnit.SECONDS)) ? COARSE_CLOCK_TICK : CLOCK_TICK;
    Duration age = Duration.between(time, Instant.now());
    if (age.abs().compareTo(tick) < 0) {
      long end = System.nanoTime() + tick.minus(age).toNanos();
      for (long left = end - System.nanoTime(); left > 0; left = end - System.nanoTime()) {
        LockSupport.parkNanos(left);
      }
    }
  }
}
