package io.hurray4j.benchmarks;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A way to move bytes between two processes. */
enum Contender {
  SHARED_MEMORY("hurray4j shared memory", "transfer.SharedMemoryEnds", 20),
  TCP("hurray4j TCP", "transfer.TcpEnds", 6),
  CALL("hurray4j call", "hurray_ends.py", "transfer.CallEnds", 20),
  PYTHON("hurray4j in Python", "hurray_ends.py", 1),
  PING("Netty ping-pong", "transfer.PingEnds", 10),
  SOCKET("Bare TCP socket", "transfer.SocketEnds", 2),
  FLIGHT("Arrow Flight", "peers.FlightEnds", 10),
  AERON("Aeron IPC", "peers.AeronEnds", 2),
  GRPC("gRPC", "grpc_ends.py", "peers.GrpcEnds", 20),
  TORCH("torch.multiprocessing", "torch_ends.py", 1),
  TORCH_BY_NAME("torch.multiprocessing with file_system sharing", "torch_ends.py", 1);

  final String label;

  /** What runs the listening end: a class under this package, or a Python script. */
  final String listener;

  /** What runs the connecting end. */
  final String connector;

  /** How long its processes run before their first comparison. */
  final Duration warmUp;

  Contender(String label, String ends, int warmUpSeconds) {
    this(label, ends, ends, warmUpSeconds);
  }

  Contender(String label, String listener, String connector, int warmUpSeconds) {
    this.label = label;
    this.listener = listener;
    this.connector = connector;
    this.warmUp = Duration.ofSeconds(warmUpSeconds);
  }

  /** Returns the flags of its JVMs. */
  List<String> flags(Settings settings) {
    return switch (this) {
      case SHARED_MEMORY, TCP, CALL -> settings.ourFlags();
      case PING, SOCKET, PYTHON, TORCH, TORCH_BY_NAME -> List.of();
      case FLIGHT, GRPC -> Settings.UNCHECKED;
      case AERON ->
          List.of(
              "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
              "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
              "-Dagrona.disable.bounds.checks=true");
    };
  }

  Map<String, String> environment() {
    return switch (this) {
      // Both are slower if the C library gives freed memory back to the kernel.
      case FLIGHT, GRPC ->
          Map.of(
              "GLIBC_TUNABLES",
              "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=8000000000:glibc.malloc.arena_max=1");
      case TORCH -> Map.of("SHARING", "file_descriptor");
      case TORCH_BY_NAME -> Map.of("SHARING", "file_system");
      case SHARED_MEMORY, TCP, CALL, PYTHON, PING, SOCKET, AERON -> Map.of();
    };
  }
}
