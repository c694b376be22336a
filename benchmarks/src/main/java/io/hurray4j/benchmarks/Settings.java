package io.hurray4j.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * How to run the comparisons.
 *
 * @param congestion the TCP congestion control of every side
 * @param ourFlags more JVM flags for the processes of our side
 * @param checkout whose code the processes run
 */
record Settings(
    Effort effort,
    Placement placement,
    String congestion,
    List<String> ourFlags,
    Checkout checkout) {
  /**
   * A heap that was touched beforehand keeps its page faults out of the times. Its limit is higher
   * only because a server allows one connection for each 256 KiB of that.
   */
  static final List<String> JVM =
      List.of(
          "-Xms256m",
          "-Xmx512m",
          "-XX:+AlwaysPreTouch",
          "-XX:+UseSerialGC",
          "--enable-native-access=ALL-UNNAMED");

  /** What Arrow and Netty's pool run fastest with. */
  static final List<String> UNCHECKED =
      List.of(
          "--add-opens=java.base/java.nio=ALL-UNNAMED",
          "-Dsun.misc.unsafe.memory.access=allow",
          "-Dio.netty.tryReflectionSetAccessible=true",
          "-Dio.netty.allocator.maxOrder=11",
          "-Dio.netty.leakDetection.level=disabled",
          "-XX:MaxDirectMemorySize=4g");

  Settings in(Checkout other) {
    return new Settings(effort, placement, congestion, ourFlags, other);
  }

  /** Returns the options that give these settings. */
  @Override
  public String toString() {
    List<String> words = new ArrayList<>();
    if (effort != Effort.FULL) {
      words.add("--" + effort.name().toLowerCase(Locale.ROOT));
    }
    words.add("--placement=" + placement.name().toLowerCase(Locale.ROOT));
    words.add("--congestion=" + congestion);
    ourFlags.forEach(flag -> words.add("--jvm=" + flag));
    return String.join(" ", words);
  }
}
