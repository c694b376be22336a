package io.hurray4j.benchmarks.soak;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.hurray4j.transport.Counters;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** What this process holds, each with how much it may grow over a run. */
enum Usage {
  CONNECTIONS(0),
  LEASES(0),
  TENSOR_BYTES(0),
  SEGMENT_MAPPINGS(0),
  DESCRIPTORS(0),
  // These also hold compiled code, caches and Netty's pools. The allowance for the heap is 2 bytes
  // for each handoff of a full run, so an object that every tenth one leaves behind is found.
  HEAP_BYTES(2 << 20),
  DIRECT_BUFFER_BYTES(8 << 20),
  RESIDENT_BYTES(32 << 20);

  private final long allowance;

  Usage(long allowance) {
    this.allowance = allowance;
  }

  static boolean isIdle(Cargo cargo) {
    return Stream.of(CONNECTIONS, LEASES, TENSOR_BYTES, SEGMENT_MAPPINGS)
        .allMatch(usage -> usage.read(cargo) == 0);
  }

  static Map<Usage, Long> readAll(Cargo cargo) {
    Map<Usage, Long> all = new EnumMap<>(Usage.class);
    for (Usage usage : values()) {
      all.put(usage, usage.read(cargo));
    }
    return all;
  }

  static Usage named(String label) {
    return valueOf(label.toUpperCase(Locale.ROOT));
  }

  long allowance() {
    return allowance;
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  long read(Cargo cargo) {
    return switch (this) {
      case CONNECTIONS -> Counters.ofProcess().connections();
      case LEASES -> Counters.ofProcess().liveLeases();
      case TENSOR_BYTES -> cargo.reservedBytes();
      case SEGMENT_MAPPINGS -> proc("maps").filter(line -> line.contains("/memfd:")).count();
      case DESCRIPTORS -> requireNonNull(new File("/proc/self/fd").list()).length;
      case HEAP_BYTES -> {
        // Last of the counts, so that no cleaner tidies up a leak before it has been seen.
        ManagementFactory.getMemoryMXBean().gc();
        yield ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
      }
      case DIRECT_BUFFER_BYTES ->
          ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
              .mapToLong(BufferPoolMXBean::getMemoryUsed)
              .sum();
      case RESIDENT_BYTES ->
          proc("status")
              .filter(line -> line.startsWith("RssAnon") || line.startsWith("RssShmem"))
              .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
              .sum();
    };
  }

  private static Stream<String> proc(String file) {
    try {
      return Files.readAllLines(Path.of("/proc/self", file), ISO_8859_1).stream();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
