package io.hurray4j.benchmarks;

import static io.hurray4j.benchmarks.Contender.AERON;
import static io.hurray4j.benchmarks.Contender.CALL;
import static io.hurray4j.benchmarks.Contender.DJL;
import static io.hurray4j.benchmarks.Contender.DJL_POOL;
import static io.hurray4j.benchmarks.Contender.FLIGHT;
import static io.hurray4j.benchmarks.Contender.GRPC;
import static io.hurray4j.benchmarks.Contender.JEP;
import static io.hurray4j.benchmarks.Contender.LONE_CALLER;
import static io.hurray4j.benchmarks.Contender.MODEL;
import static io.hurray4j.benchmarks.Contender.PING;
import static io.hurray4j.benchmarks.Contender.POOL;
import static io.hurray4j.benchmarks.Contender.PYSPARK;
import static io.hurray4j.benchmarks.Contender.PYTHON;
import static io.hurray4j.benchmarks.Contender.PYTHON_SOCKET;
import static io.hurray4j.benchmarks.Contender.PYTHON_TCP;
import static io.hurray4j.benchmarks.Contender.SHARED_MEMORY;
import static io.hurray4j.benchmarks.Contender.SOCKET;
import static io.hurray4j.benchmarks.Contender.SPARK;
import static io.hurray4j.benchmarks.Contender.TCP;
import static io.hurray4j.benchmarks.Contender.TORCH;
import static io.hurray4j.benchmarks.Contender.TORCH_BY_NAME;
import static io.hurray4j.benchmarks.transfer.Load.Kind.BLOCKING;
import static io.hurray4j.benchmarks.transfer.Load.Kind.BUSY;
import static io.hurray4j.benchmarks.transfer.Load.Kind.BUSY_ON_SOCKETS;
import static io.hurray4j.benchmarks.transfer.Load.Kind.CALLS;
import static io.hurray4j.benchmarks.transfer.Load.Kind.COLD;
import static io.hurray4j.benchmarks.transfer.Load.Kind.CONNECTIONS;
import static io.hurray4j.benchmarks.transfer.Load.Kind.FETCH;
import static io.hurray4j.benchmarks.transfer.Load.Kind.JOB;
import static io.hurray4j.benchmarks.transfer.Load.Kind.LEASES;
import static io.hurray4j.benchmarks.transfer.Load.Kind.PUT;
import static io.hurray4j.benchmarks.transfer.Load.Kind.READ;
import static io.hurray4j.benchmarks.transfer.Load.Kind.ROUND_TRIP;
import static io.hurray4j.benchmarks.transfer.Load.Kind.ROWS;
import static io.hurray4j.benchmarks.transfer.Load.Kind.STREAM;
import static io.hurray4j.benchmarks.transfer.Load.Kind.WRITE_AND_READ;

import io.hurray4j.benchmarks.Lab.Entrant;
import io.hurray4j.benchmarks.transfer.Load;
import io.hurray4j.benchmarks.transfer.ModelCall;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Every comparison, in the order in which they run. */
final class Comparisons {
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;
  private static final int PING_BYTES = 32;
  private static final Load SMALL_CALL = Load.Kind.CALL.of(ModelCall.SMALL_BYTES);
  private static final Load BATCH_CALL = Load.Kind.CALL.of(ModelCall.BATCH_BYTES);

  /** Ten times the work may cost twelve times as much. */
  private static final double LINEAR = 10 / 12.0;

  /** As fast, within the noise. */
  static final double NO_SLOWER = 0.9;

  /** The time that all sides of a comparison share in a full run. */
  static final Duration LENGTH = Duration.ofSeconds(5);

  private static final Duration SWEEP_LENGTH = Duration.ofSeconds(4);

  private static final Duration WARM_UP = Duration.ofMillis(1200);

  /** For code that runs a few thousand times a second, and so is compiled late. */
  private static final Duration LONG_WARM_UP = Duration.ofSeconds(6);

  /** The sizes of the sweep. */
  static final List<Integer> SIZES =
      IntStream.iterate(4 * KIB, size -> size <= 64 * MIB, size -> 4 * size).boxed().toList();

  static final List<Comparison> ALL = all();

  private Comparisons() {}

  private static List<Comparison> all() {
    Entrant small = handoff(ROUND_TRIP.of(4 * KIB));
    Entrant large = handoff(ROUND_TRIP.of(64 * MIB));
    Entrant ping = new Entrant(PING, ROUND_TRIP.of(PING_BYTES));
    Entrant tcp = new Entrant(TCP, STREAM.of(MIB));
    List<Comparison> all =
        new ArrayList<>(
            List.of(
                call("call-vs-grpc-small", 5.0, GRPC, SMALL_CALL),
                call("call-vs-grpc-batch", 6.0, GRPC, BATCH_CALL),
                call("call-vs-djl-small", 2.0, DJL, SMALL_CALL),
                call("call-vs-djl-batch", 4.0, DJL, BATCH_CALL),
                call("call-vs-jep-small", null, JEP, SMALL_CALL),
                call("call-vs-jep-batch", null, JEP, BATCH_CALL),
                new Comparison(
                    "call-vs-djl-small-busy",
                    1.0,
                    lab ->
                        lab.compareOnBusyCpus(
                            LENGTH.multipliedBy(2),
                            new Entrant(CALL, SMALL_CALL),
                            new Entrant(DJL, SMALL_CALL))),
                transfer(
                    "call-64-callers-vs-1",
                    1.5,
                    new Entrant(CALL, CALLS.of(ModelCall.SMALL_BYTES).times(64)),
                    new Entrant(CALL, SMALL_CALL)),
                transfer(
                    "pool-lone-vs-call",
                    null,
                    new Entrant(LONE_CALLER, SMALL_CALL),
                    new Entrant(CALL, SMALL_CALL)),
                // The light model goes first: with the heavy one, the JIT takes minutes to finish.
                pool("pool-vs-djl", 2.0, DJL_POOL, ModelCall.LIGHT_ROW_BYTES),
                pool("pool-vs-model", 0.7, MODEL, ModelCall.HEAVY_ROW_BYTES),
                new Comparison("spark-vs-pyspark", 2.0, Comparisons::spark),
                new Comparison("python-tcp-vs-socket-64m", 0.7, lab -> pythonTcp(lab, 64 * MIB)),
                new Comparison(
                    "python-vs-torch-multiprocessing",
                    4.0,
                    lab ->
                        lab.compare(
                            LENGTH,
                            new Entrant(PYTHON, ROUND_TRIP.of(MIB)),
                            new Entrant(TORCH, ROUND_TRIP.of(MIB)),
                            new Entrant(TORCH_BY_NAME, ROUND_TRIP.of(MIB)))),
                jmh(
                    "handle-check-vs-loads",
                    0.22,
                    "HandleBenchmarks.checkInPlace",
                    "HandleBenchmarks.uncheckedLoads"),
                jmh(
                    "handle-decode-vs-protobuf",
                    15.0,
                    "HandleBenchmarks.decode",
                    "HandleBenchmarks.parseProtobuf"),
                jmh(
                    "descriptor-vs-protobuf",
                    1.5,
                    "DescriptorBenchmarks.decodeAndValidate",
                    "DescriptorBenchmarks.parseProtobuf"),
                jmh(
                    "allocate-vs-netty",
                    1.0,
                    "AllocationBenchmarks.pool",
                    "AllocationBenchmarks.netty"),
                jmh(
                    "allocate-vs-arrow",
                    4.0,
                    "AllocationBenchmarks.pool",
                    "ArrowBenchmarks.allocate"),
                jmh(
                    "allocate-host-vs-netty",
                    null,
                    "AllocationBenchmarks.host",
                    "AllocationBenchmarks.netty"),
                jmh("view-vs-segment", 0.95, "ViewBenchmarks.view", "ViewBenchmarks.segment"),
                new Comparison(
                    "arrays-vs-loop", 0.8, lab -> ArrayConversions.slowest(lab.settings.effort())),
                new Comparison(
                    "opencl-vs-driver",
                    0.9,
                    lab ->
                        Jmh.compare(
                            "OpenClBenchmarks.runtime",
                            "OpenClBenchmarks.driver",
                            LONG_WARM_UP,
                            lab)),
                new Comparison("validate-file-100k-vs-10k", LINEAR, Scaling::files),
                new Comparison("validate-partition-100k-vs-10k", LINEAR, Scaling::partitions),
                new Comparison("serve-vs-cp", 1.0, ServeLoading::compare),
                transfer("handoff-64m-vs-4k", 0.8, large, small),
                transfer("handoff-1g-vs-4k", 0.8, handoff(ROUND_TRIP.of(1024 * MIB)), small),
                transfer("handoff-vs-ping", 5.0, large, ping),
                transfer("handoff-blocking-vs-ping", 1.0, handoff(BLOCKING.of(64 * MIB)), ping),
                transfer("handoff-vs-flight-64m", 5000.0, large, new Entrant(FLIGHT, large.load())),
                transfer(
                    "handoff-read-vs-flight-64m",
                    6.0,
                    handoff(READ.of(64 * MIB)),
                    new Entrant(FLIGHT, READ.of(64 * MIB))),
                transfer(
                    "handoff-stream-vs-flight-4k",
                    10.0,
                    handoff(STREAM.of(4 * KIB)),
                    new Entrant(FLIGHT, STREAM.of(4 * KIB))),
                transfer("tcp-vs-socket-1m", 0.9, tcp, new Entrant(SOCKET, tcp.load())),
                transfer("tcp-vs-flight-1m", 2.0, tcp, new Entrant(FLIGHT, tcp.load()))));
    SIZES.forEach(size -> all.add(sweep(size)));
    // These come last: they grow the pools and the heaps, or leave threads that wake up.
    all.addAll(
        List.of(
            transfer(
                "handoff-cold-vs-warm-4k",
                null,
                handoff(COLD.of(4 * KIB)),
                handoff(WRITE_AND_READ.of(4 * KIB))),
            transfer(
                "handoff-cold-vs-warm-64m",
                null,
                handoff(COLD.of(64 * MIB)),
                handoff(WRITE_AND_READ.of(64 * MIB))),
            rings("rings-vs-sockets-1", 1),
            rings("rings-vs-sockets-200", 200),
            tenfold("connections-1000-vs-100", CONNECTIONS, 100),
            tenfold("leases-100k-vs-10k", LEASES, 10_000),
            transfer("handoff-vs-aeron", 0.15, small, new Entrant(AERON, ping.load()))));
    return List.copyOf(all);
  }

  static String sweepName(int size) {
    return "sweep-" + (size < MIB ? size / KIB + "k" : size / MIB + "m");
  }

  private static Comparison sweep(int size) {
    Load read = READ.of(size);
    return new Comparison(
        sweepName(size),
        size == MIB || size == 16 * MIB ? Double.valueOf(5) : null,
        lab ->
            lab.compare(
                SWEEP_LENGTH,
                handoff(read),
                new Entrant(FLIGHT, read),
                new Entrant(TCP, read),
                new Entrant(SOCKET, read),
                handoff(ROUND_TRIP.of(size))));
  }

  private static Comparison call(String name, @Nullable Double target, Contender peer, Load load) {
    return transfer(name, target, new Entrant(CALL, load), new Entrant(peer, load));
  }

  private static Comparison pool(String name, double target, Contender peer, int rowBytes) {
    Load rows = ROWS.of(rowBytes).times(64);
    return transfer(name, target, new Entrant(POOL, rows), new Entrant(peer, rows));
  }

  private static List<Timing> spark(Lab lab) throws Exception {
    Load rows = JOB.of(4 * KIB).times(50_000);
    try {
      return lab.compare(
          LENGTH.multipliedBy(2), new Entrant(SPARK, rows), new Entrant(PYSPARK, rows));
    } finally {
      lab.reset(); // An idle Spark has many threads that wake up.
    }
  }

  /** Our side is the slower of a put and a fetch, and the other follows the baseline. */
  private static List<Timing> pythonTcp(Lab lab, int bytes) throws Exception {
    List<Timing> sides =
        new ArrayList<>(
            lab.compare(
                LENGTH,
                new Entrant(PYTHON_TCP, PUT.of(bytes)),
                new Entrant(PYTHON_SOCKET, PUT.of(bytes)),
                new Entrant(PYTHON_TCP, FETCH.of(bytes))));
    if (lab.against == null && sides.getLast().median() > sides.getFirst().median()) {
      Collections.reverse(sides);
    }
    return sides;
  }

  private static Comparison rings(String name, int connections) {
    return transfer(
        name,
        NO_SLOWER,
        handoff(BUSY.of(4 * KIB).times(connections)),
        handoff(BUSY_ON_SOCKETS.of(4 * KIB).times(connections)));
  }

  private static Entrant handoff(Load load) {
    return new Entrant(SHARED_MEMORY, load);
  }

  private static Comparison tenfold(String name, Load.Kind kind, int few) {
    Load load = kind.of(4 * KIB);
    return transfer(name, LINEAR, handoff(load.times(10 * few)), handoff(load.times(few)));
  }

  private static Comparison transfer(
      String name, @Nullable Double target, Entrant ours, Entrant baseline) {
    return new Comparison(name, target, lab -> lab.compare(LENGTH, ours, baseline));
  }

  private static Comparison jmh(
      String name, @Nullable Double target, String ours, String baseline) {
    return new Comparison(name, target, lab -> Jmh.compare(ours, baseline, WARM_UP, lab));
  }
}
