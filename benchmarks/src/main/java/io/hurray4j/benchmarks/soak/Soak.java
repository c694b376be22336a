package io.hurray4j.benchmarks.soak;

import static java.util.Objects.requireNonNull;

import io.hurray4j.transport.Counters;
import io.hurray4j.transport.TransferPath;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Trades tensors with peer processes in rounds. Each round starts with every connection open, gives
 * each a quota, and kills half of the peers, each at a random handoff. The others must finish, the
 * victims' connections must close, and new processes take their places.
 */
final class Soak {
  /** How long any one step may take before it counts as a hang. */
  static final Duration PATIENCE = Duration.ofMinutes(2);

  /** A run's size. It makes at least {@code handoffs}. */
  record Plan(int peers, int connectionsEach, int handoffs, int kills) {
    static final Plan FULL = new Plan(8, 25, 1_000_000, 100);
    static final Plan SHORT = new Plan(4, 10, 10_000, 4);

    int connections() {
      return peers * connectionsEach;
    }

    int rounds() {
      return kills / (peers / 2);
    }
  }

  private static final int WARM_UP_QUOTA = 50;

  private final Plan plan;
  private final Random random;
  private final AtomicReferenceArray<Peer> peers;
  private final Queue<String> failures = new ConcurrentLinkedQueue<>();
  private final Cargo cargo = new Cargo(failures::add, this::progress);
  private final Map<String, Long> figures = new LinkedHashMap<>();

  Soak(Plan plan, long seed) {
    this.plan = plan;
    this.random = new Random(seed);
    this.peers = new AtomicReferenceArray<>(plan.peers);
    figures.put("seed", seed);
    figures.put("connections", (long) plan.connections());
  }

  Map<String, Long> figures() {
    return figures;
  }

  List<String> failures() {
    return List.copyOf(failures);
  }

  /** Runs, with its sockets in {@code folder}. {@code fault} is applied after the warm-up. */
  void run(Path folder, Consumer<Cargo> fault) throws IOException, InterruptedException {
    long start = System.nanoTime();
    Path socket = folder.resolve("soak");
    try (Listener listener = new Listener(socket, cargo)) {
      Peer.Setting setting =
          new Peer.Setting(
              folder, socket, listener.port(), plan.connectionsEach, Dialer.newLoop(), cargo);
      warmUp(setting);
      Map<Usage, Long> before = settle();
      Counters first = Counters.ofProcess();
      fault.accept(cargo);
      killInRounds(setting);
      Map<Usage, Long> after = settle();
      count(first, Counters.ofProcess());
      compare(before, after);
    } catch (IllegalStateException failure) {
      failures.add(String.valueOf(failure.getMessage()));
    } finally {
      peers().forEach(Peer::destroy);
      figures.put("seconds", Duration.ofNanos(System.nanoTime() - start).toSeconds());
    }
  }

  /** Loads the classes and starts the threads of every role, and archives a peer's classes. */
  private void warmUp(Peer.Setting setting) throws IOException {
    for (int i = 0; i < Role.values().length; i++) {
      String flag = i == 0 ? "-XX:ArchiveClassesAtExit" : "-XX:SharedArchiveFile";
      peers.set(i, new Peer(i, setting, flag));
    }
    peers().forEach(Peer::connect);
    round(WARM_UP_QUOTA);
    finishPeers();
  }

  private void killInRounds(Peer.Setting setting) throws IOException, InterruptedException {
    long target = handoffs(Counters.ofProcess()) + plan.handoffs;
    List<Integer> deck = new ArrayList<>(IntStream.range(0, plan.peers).boxed().toList());
    start(deck, setting);
    for (int i = 0; i < plan.rounds(); i++) {
      // Each peer dies once in two rounds, so every role gets its share of the kills.
      if (i % 2 == 0) {
        Collections.shuffle(deck, random);
      } else {
        Collections.reverse(deck);
      }
      List<Integer> victims = deck.subList(0, plan.peers / 2);
      // Enough for the survivors alone to reach the target.
      long left = target - handoffs(Counters.ofProcess());
      int quota = (int) Math.ceilDiv(left, (plan.rounds() - i) * plan.connections() / 2);
      killDuringRound(victims.stream().map(peers::get).toList(), quota);
      start(victims, setting);
    }
    finishPeers();
  }

  private void killDuringRound(List<Peer> victims, int quota)
      throws IOException, InterruptedException {
    for (Peer victim : victims) {
      victim.killAfter(1 + (int) (random.nextDouble(0.9) * quota * plan.connectionsEach));
    }
    round(quota);
    for (Peer victim : victims) {
      victim.awaitDeath();
      figures.merge(
          victim.role().produces() ? "producers_killed" : "consumers_killed", 1L, Long::sum);
    }
    awaitConnections(plan.connections() / 2);
  }

  private void start(List<Integer> numbers, Peer.Setting setting)
      throws IOException, InterruptedException {
    for (int number : numbers) {
      peers.set(number, new Peer(number, setting, "-XX:SharedArchiveFile"));
    }
    numbers.forEach(number -> peers.get(number).connect());
    awaitConnections(plan.connections());
  }

  private void round(int quota) throws IOException {
    for (Peer peer : peers()) {
      peer.beginRound(quota, random.nextLong());
    }
    peers().forEach(Peer::endRound);
  }

  private void finishPeers() throws IOException {
    for (Peer peer : peers()) {
      peer.finish();
    }
  }

  private List<Peer> peers() {
    return IntStream.range(0, plan.peers).mapToObj(peers::get).filter(Objects::nonNull).toList();
  }

  private void progress(int peer) {
    peers.get(peer).progress();
  }

  private static void awaitConnections(int count) throws InterruptedException {
    if (!eventually(() -> Counters.ofProcess().connections() == count)) {
      throw new IllegalStateException(
          Counters.ofProcess().connections()
              + " connections are open, and "
              + count
              + " should be");
    }
  }

  private Map<Usage, Long> settle() throws InterruptedException {
    awaitConnections(0);
    cargo.closeHeld();
    var unused = eventually(() -> Usage.isIdle(cargo)); // If it is not, the comparison tells.
    return Usage.readAll(cargo);
  }

  private void count(Counters first, Counters last) {
    long handoffs = handoffs(last) - handoffs(first);
    figures.put("handoffs", handoffs);
    if (handoffs < plan.handoffs) {
      failures.add("only " + handoffs + " handoffs of " + plan.handoffs + " were made");
    }
    for (TransferPath path : List.of(TransferPath.SHARED_MEMORY, TransferPath.SOCKET)) {
      long bytes = bytes(last, path) - bytes(first, path);
      figures.put(path.name().toLowerCase(Locale.ROOT) + "_bytes", bytes);
      if (bytes == 0) {
        failures.add("nothing crossed by " + path);
      }
    }
  }

  private static long handoffs(Counters counters) {
    return counters.tensorsSent() + counters.tensorsReceived();
  }

  private static long bytes(Counters counters, TransferPath path) {
    return counters.bytesSent().getOrDefault(path, 0L)
        + counters.bytesReceived().getOrDefault(path, 0L);
  }

  private void compare(Map<Usage, Long> before, Map<Usage, Long> after) {
    before.forEach(
        (usage, began) -> {
          long ended = requireNonNull(after.get(usage));
          figures.put(usage.label() + "_before", began);
          figures.put(usage.label() + "_after", ended);
          if (ended > began + usage.allowance()) {
            failures.add(usage.label() + " grew from " + began + " to " + ended);
          }
        });
  }

  /** Returns whether a clean-up that is under way reaches {@code condition} within 20 seconds. */
  static boolean eventually(BooleanSupplier condition) throws InterruptedException {
    for (int tries = 0; tries < 1000 && !condition.getAsBoolean(); tries++) {
      Thread.sleep(20);
    }
    return condition.getAsBoolean();
  }
}
