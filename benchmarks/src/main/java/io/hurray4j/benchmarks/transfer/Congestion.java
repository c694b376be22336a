package io.hurray4j.benchmarks.transfer;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.channel.epoll.EpollSocketChannel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Gives every side the same TCP congestion control. Neither the JDK nor the servers have an option
 * for it.
 */
public final class Congestion {
  /** The system property that names the algorithm. */
  public static final String PROPERTY = "benchmarks.congestion";

  private static final int IPPROTO_TCP = 6;
  private static final int TCP_CONGESTION = 13;
  private static final int STDERR = 2;

  @SuppressWarnings("restricted")
  private static final MethodHandle SETSOCKOPT =
      Linker.nativeLinker()
          .downcallHandle(
              Linker.nativeLinker().defaultLookup().find("setsockopt").orElseThrow(),
              FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT));

  private Congestion() {}

  /** Returns a channel that has the algorithm, and is not connected yet. */
  public static EpollSocketChannel newChannel() {
    EpollSocketChannel channel = new EpollSocketChannel();
    apply();
    return channel;
  }

  /**
   * Sets it on the TCP sockets that this process has opened. Call it before they connect or accept,
   * so that no connection starts under another algorithm.
   */
  public static void apply() {
    String name = System.getProperty(PROPERTY);
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      int changed = 0;
      for (Path entry : open.toList()) {
        int fd = Integer.parseInt(entry.getFileName().toString());
        changed += fd > STDERR && set(fd, name) ? 1 : 0;
      }
      if (changed == 0) {
        throw new IllegalArgumentException(
            "the congestion control is "
                + name
                + "; it must be one of net.ipv4.tcp_allowed_congestion_control");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean set(int fd, String name) {
    try (Arena arena = Arena.ofConfined()) {
      return (int)
              SETSOCKOPT.invokeExact(
                  fd,
                  IPPROTO_TCP,
                  TCP_CONGESTION,
                  arena
                      .allocate(name.length())
                      .copyFrom(MemorySegment.ofArray(name.getBytes(US_ASCII))),
                  name.length())
          == 0;
    } catch (Throwable e) {
      throw new LinkageError("setsockopt", e);
    }
  }
}
