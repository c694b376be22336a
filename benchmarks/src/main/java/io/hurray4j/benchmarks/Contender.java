package io.hurray4j.benchmarks;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A way to move bytes between two processes. */
enum Contender {
  SHARED_MEMORY("hurray4j shared memory", "transfer.SharedMemoryEnds", 20),
  TCP("hurray4j TCP", "transfer.TcpEnds", 6),
  CALL("hurray4j call", "hurray_ends.py", "transfer.CallEnds", 20),
  LONE_CALLER("hurray4j pool", null, "transfer.PoolEnds", 20),
  POOL("hurray4j pool", null, "transfer.PoolEnds", 15),
  SPARK("hurray4j on Spark", null, "spark_ends.py", 20),
  PYTHON("hurray4j in Python", "hurray_ends.py", 1),
  PYTHON_TCP("hurray4j TCP in Python", "hurray_tcp_ends.py", 1),
  PYTHON_SOCKET("Bare TCP socket in Python", "socket_ends.py", 1),
  PING("Netty ping-pong", "transfer.PingEnds", 10),
  SOCKET("Bare TCP socket", "transfer.SocketEnds", 2),
  FLIGHT("Arrow Flight", "peers.FlightEnds", 10),
  AERON("Aeron IPC", "peers.AeronEnds", 2),
  GRPC("gRPC", "grpc_ends.py", "peers.GrpcEnds", 20),
  DJL("DJL's Python engine", null, "peers.DjlEnds", 20),
  DJL_POOL("DJL's Python engine, in batches", null, "peers.DjlPoolEnds", 15),
  MODEL("The model alone", null, "model_ends.py", 1),
  PYSPARK("PySpark's predict_batch_udf", null, "spark_ends.py", 20),
  JEP("Jep", null, "peers.JepEnds", 4),
  TORCH("torch.multiprocessing", "torch_ends.py", 1),
  TORCH_BY_NAME("torch.multiprocessing with file_system sharing", "torch_ends.py", 1);

  private static final String JEP_PACKAGE = "target/jep/lib/python3.14/site-packages/jep";

  /** The peers that copy are slower if the C library gives freed memory back to the kernel. */
  private static final String KEEP_FREED_MEMORY =
      "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=8000000000:glibc.malloc.arena_max=1";

  final String label;

  /**
   * What runs the listening end: a class under this package, a Python script, or null if the
   * connecting end does.
   */
  final @Nullable String listener;

  /** What runs the connecting end. */
  final String connector;

  /** How long its processes run before their first comparison. */
  final Duration warmUp;

  Contender(String label, String ends, int warmUpSeconds) {
    this(label, ends, ends, warmUpSeconds);
  }

  Contender(String label, @Nullable String listener, String connector, int warmUpSeconds) {
    this.label = label;
    this.listener = listener;
    this.connector = connector;
    this.warmUp = Duration.ofSeconds(warmUpSeconds);
  }

  /**
   * Returns how long it takes turns with its baseline once it has idled through another warm-up. It
   * then takes cold paths and is compiled again, slowly if the compiler competes with 64 callers. A
   * pool also has to outlast the first release of an idle segment, 30 s after its start.
   */
  Duration warmUpAfterIdling() {
    return switch (this) {
      case CALL -> Duration.ofSeconds(8);
      case LONE_CALLER, POOL -> Duration.ofSeconds(20);
      default -> Duration.ZERO;
    };
  }

  /** Installs what it needs beyond the jars. */
  void install(Checkout checkout) throws IOException, InterruptedException {
    if (this == JEP) {
      checkout.prepare("python", "--install-jep");
    } else if (this == SPARK || this == PYSPARK) {
      checkout.prepare("python", "--install-spark");
    } else if (listener == null || listener.endsWith(".py")) {
      checkout.prepare("python", "-c", "");
    }
  }

  /** Returns where its processes run. A pool divides the CPUs itself, so its peers get all too. */
  Placement placement(Settings settings) {
    return switch (this) {
      case POOL, DJL_POOL, MODEL, SPARK, PYSPARK -> Placement.FREE;
      default -> settings.placement();
    };
  }

  /** Returns the flags of its JVMs. */
  List<String> flags(Settings settings) {
    Checkout checkout = settings.checkout();
    return switch (this) {
      case SHARED_MEMORY, TCP, CALL, LONE_CALLER, POOL -> settings.ourFlags();
      case FLIGHT, GRPC -> Settings.UNCHECKED;
      case DJL, DJL_POOL ->
          Stream.concat(
                  Settings.UNCHECKED.stream(),
                  Stream.of(
                      "-Dai.djl.offline=true",
                      "--class-path=" + checkout.classPath("djl/target/lib")))
              .toList();
      case JEP ->
          List.of(
              "--class-path=" + checkout.classPath(JEP_PACKAGE),
              "-Djava.library.path=" + checkout.file(JEP_PACKAGE));
      case AERON ->
          List.of(
              "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
              "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
              "-Dagrona.disable.bounds.checks=true");
      default -> List.of();
    };
  }

  Map<String, String> environment(Settings settings) {
    Checkout checkout = settings.checkout();
    return switch (this) {
      case FLIGHT, GRPC -> Map.of("GLIBC_TUNABLES", KEEP_FREED_MEMORY);
      case DJL, DJL_POOL ->
          Map.of(
              "GLIBC_TUNABLES",
              KEEP_FREED_MEMORY,
              "OPT_OUT_TRACKING",
              "true",
              "DJL_OFFLINE",
              "true");
      case JEP ->
          Map.of(
              "PYTHONHOME",
              checkout.file("target/jep"),
              "LD_LIBRARY_PATH",
              checkout.file("target/jep/lib"),
              "PYTHONPATH",
              checkout.file("src/main/python"),
              "PYTHONPYCACHEPREFIX",
              checkout.file("target/python/cache"));
      case PYTHON_TCP, PYTHON_SOCKET -> Map.of("CONGESTION", settings.congestion());
      // By default its idle OpenMP threads spin for 200 ms, which is all of the next side's turn.
      case MODEL -> Map.of("KMP_BLOCKTIME", "2");
      case SPARK -> Map.of("SIDE", "hurray4j");
      case PYSPARK -> Map.of("SIDE", "pyspark", "GLIBC_TUNABLES", KEEP_FREED_MEMORY);
      case TORCH -> Map.of("SHARING", "file_descriptor");
      case TORCH_BY_NAME -> Map.of("SHARING", "file_system");
      default -> Map.of();
    };
  }
}
