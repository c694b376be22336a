package io.hurray4j.benchmarks;

import io.hurray4j.benchmarks.transfer.Load;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs comparisons between processes. It starts the processes of a contender when a comparison
 * first needs them, and keeps them warm until it is closed.
 */
final class Lab implements AutoCloseable {
  private static final int SHORTEST_STREAM = 32;
  private static final List<Integer> FLIGHT_CHUNKS = List.of(64 << 10, 256 << 10, 1 << 20, 4 << 20);

  /** The first batches take branches that single tensors never did, so the JIT starts again. */
  private static final Duration RECOMPILING = Duration.ofSeconds(12);

  /** One side of a comparison. */
  record Entrant(Contender contender, Load load) {
    String label() {
      return contender.label
          + switch (load.kind()) {
            case ROUND_TRIP -> contender == Contender.SHARED_MEMORY ? ", untouched" : "";
            case PUT -> ", put";
            case FETCH -> ", fetch";
            default -> "";
          };
    }
  }

  final Settings settings;
  final @Nullable Lab against;
  private final Map<Contender, Child> drivers = new EnumMap<>(Contender.class);
  private final Set<Map.Entry<Contender, Object>> warm = new HashSet<>();
  private final Deque<Child> children = new ArrayDeque<>();

  /**
   * Makes a lab whose baseline, if {@code against} is given, is our side as that checkout has it.
   */
  Lab(Settings settings, @Nullable Checkout against) {
    this.settings = settings;
    this.against = against == null ? null : new Lab(settings.in(against), null);
  }

  /**
   * Times the entrants, ours and then the baseline first, for {@code full} in all in a full run.
   */
  List<Timing> compare(Duration full, Entrant... entrants) throws Exception {
    warmUp(entrants);
    if (against != null) {
      Entrant ours = entrants[0];
      List<List<Double>> samples =
          Rounds.measure(List.of(side(ours), against.side(ours)), settings.effort(), full);
      return List.of(
          Timing.of(ours.label(), samples.get(0)),
          Timing.of(against.settings.checkout().root().toString(), samples.get(1)));
    }
    List<Entrant> chosen = new ArrayList<>();
    for (Entrant entrant : entrants) {
      chosen.add(entrant.contender() == Contender.FLIGHT ? inBestChunks(entrant, full) : entrant);
    }
    List<List<Double>> samples =
        Rounds.measure(chosen.stream().map(this::side).toList(), settings.effort(), full);
    List<Timing> timings = new ArrayList<>();
    for (Entrant entrant : chosen) {
      Timing timing = Timing.of(entrant.label(), samples.get(timings.size()));
      timings.add(
          entrant.contender() == Contender.FLIGHT
              ? timing.withChunkBytes(entrant.load().chunkBytes())
              : timing);
    }
    return timings;
  }

  /** The same while a busy loop runs on each CPU. */
  List<Timing> compareOnBusyCpus(Duration full, Entrant... entrants) throws Exception {
    warmUp(entrants);
    try (BusyLoops unused = new BusyLoops()) {
      return compare(full, entrants);
    }
  }

  private void warmUp(Entrant... entrants) throws Exception {
    if (against != null) {
      start(entrants[0]);
      against.start(entrants[0]);
      return;
    }
    long start = System.nanoTime();
    for (Entrant entrant : entrants) {
      start(entrant);
    }
    Duration resuming = entrants[0].contender().warmUpAfterIdling();
    if (resuming.isPositive() && System.nanoTime() - start > RECOMPILING.toNanos()) {
      Rounds.take(Stream.of(entrants).map(this::side).toList(), 1, resuming);
    }
  }

  private void start(Entrant entrant) throws Exception {
    Contender contender = entrant.contender();
    Load load = entrant.load();
    // A pool's small batches go inline and its large ones do not, so each size is new to the JIT.
    Object path = load.kind() == Load.Kind.ROWS ? load : load.kind();
    boolean isNew = !drivers.containsKey(contender);
    if (isNew) {
      contender.install(settings.checkout());
      String address = contender.placement(settings).cpus(true);
      if (contender.listener != null) {
        children.push(new Child(contender, settings, null));
        address = children.element().answer();
      }
      children.push(new Child(contender, settings, address));
      drivers.put(contender, children.element());
    } else if (!load.kind().isBatched() || warm.contains(Map.entry(contender, path))) {
      return;
    }
    warm.add(Map.entry(contender, path));
    // Large tensors are too few a second for the JIT to compile what runs once for each.
    Load small = load.items() > 1 ? load : load.kind().of(Math.min(load.bytes(), 4096));
    List<Rounds.Side> sides =
        Stream.of(small, chunkings(entrant).getLast())
            .map(each -> side(new Entrant(contender, each)))
            .toList();
    Duration warmUp =
        isNew ? contender.warmUp : Collections.min(List.of(contender.warmUp, RECOMPILING));
    Rounds.take(sides, 1, settings.effort().needed(warmUp));
  }

  private Entrant inBestChunks(Entrant entrant, Duration full) throws Exception {
    List<Entrant> candidates =
        chunkings(entrant).stream().map(load -> new Entrant(entrant.contender(), load)).toList();
    if (candidates.size() == 1) {
      return entrant;
    }
    Effort effort = settings.effort();
    List<Double> medians =
        Rounds.take(
                candidates.stream().map(this::side).toList(),
                effort.leastRounds,
                effort.needed(full.dividedBy(3)))
            .stream()
            .map(Timing::median)
            .toList();
    return candidates.get(medians.indexOf(Collections.min(medians)));
  }

  /** Returns the ways in which the entrant's tensors may be cut, the largest chunks last. */
  private static List<Load> chunkings(Entrant entrant) {
    Load load = entrant.load();
    return entrant.contender() == Contender.FLIGHT
        ? FLIGHT_CHUNKS.stream()
            .map(chunk -> load.inChunksOf(Math.min(chunk, load.bytes())))
            .distinct()
            .toList()
        : List.of(load);
  }

  private Rounds.Side side(Entrant entrant) {
    Child driver = Objects.requireNonNull(drivers.get(entrant.contender()));
    int leastCount = entrant.load().kind() == Load.Kind.STREAM ? SHORTEST_STREAM : 1;
    return new Rounds.Side(leastCount, count -> driver.time(entrant.load(), count));
  }

  /** Ends every process. The next comparison starts new ones. */
  void reset() {
    if (against != null) {
      against.reset();
    }
    drivers.clear();
    warm.clear();
    while (!children.isEmpty()) {
      children.pop().close();
    }
  }

  @Override
  public void close() {
    reset();
  }
}
