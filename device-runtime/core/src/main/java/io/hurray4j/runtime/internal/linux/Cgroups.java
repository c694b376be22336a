package io.hurray4j.runtime.internal.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Reads the memory limit of the process's control group. JDK 21 reads only the group's own file,
 * while systemd's slices and Slurm's jobs set the limit on a group above it.
 */
public final class Cgroups {
  private Cgroups() {}

  /** Returns the least limit on this process's group and those above it, or the largest long. */
  public static long memoryLimitBytes() {
    return memoryLimitBytes(Path.of("/proc/self/cgroup"), Path.of("/sys/fs/cgroup"));
  }

  static long memoryLimitBytes(Path membership, Path mount) {
    long least = Long.MAX_VALUE;
    for (String line : read(membership).lines().toList()) {
      String[] fields = line.split(":", 3); // The hierarchy, its controllers, and the group.
      if (fields[1].isEmpty()) {
        least = Math.min(least, leastUpFrom(mount, fields[2], "memory.max"));
      } else if (fields[1].equals("memory")) {
        least =
            Math.min(
                least, leastUpFrom(mount.resolve("memory"), fields[2], "memory.limit_in_bytes"));
      }
    }
    return least;
  }

  private static long leastUpFrom(Path mount, String group, String file) {
    long least = Long.MAX_VALUE;
    Path folder = Path.of(mount + group).normalize();
    for (; folder != null && folder.startsWith(mount); folder = folder.getParent()) {
      String limit = read(folder.resolve(file)).strip();
      if (limit.matches("\\d{1,18}")) { // No limit is "max", or a number near 2^63.
        least = Math.min(least, Long.parseLong(limit));
      }
    }
    return least;
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException absent) {
      return "";
    }
  }
}
