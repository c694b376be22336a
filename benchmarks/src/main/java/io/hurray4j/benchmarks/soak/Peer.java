package io.hurray4j.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.childjvm.ChildJvm;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** One peer's process, as the soak sees it. */
final class Peer {
  /** What all peers have in common. {@code port} and {@code socket} are the soak's own. */
  record Setting(
      Path folder, Path socket, int port, int connections, EventLoopGroup loop, Cargo cargo) {}

  private static final int SIGKILL_STATUS = 128 + 9;

  private final int number;
  private final Role role;
  private final Setting setting;
  private final Path socket;
  private final Process process;
  private final AtomicInteger fuse = new AtomicInteger(-1);
  private Optional<Dialer> dialer = Optional.empty();
  private CompletableFuture<?> round = CompletableFuture.completedFuture(null);
  private volatile boolean killed;

  /** Starts the process. Starting JVMs is most of the soak's work, hence the flags. */
  Peer(int number, Setting setting, String archiveFlag) throws IOException {
    this.number = number;
    this.role = List.of(Role.values()).get(number % Role.values().length);
    this.setting = setting;
    // A server takes over the path at which its predecessor was killed.
    this.socket = role.dials() ? setting.socket : setting.folder.resolve("peer" + number);
    this.process =
        new ChildJvm()
            .shortLived()
            .flags(
                "-XX:ActiveProcessorCount=1",
                "-Xmx64m",
                archiveFlag + "=" + setting.folder.resolve("classes.jsa"),
                "-Dio.netty.native.workdir=" + setting.folder)
            .builder(
                PeerMain.class.getName(),
                role.name(),
                number,
                socket,
                setting.port,
                setting.connections)
            .start();
  }

  Role role() {
    return role;
  }

  /** Waits until all its connections are open. */
  void connect() {
    int port = await(answer(), "starting");
    if (!role.dials()) {
      Supplier<Dialer> dial =
          () -> new Dialer(setting.loop, socket, port, setting.connections, setting.cargo, number);
      dialer = Optional.of(await(inBackground(dial), "connecting"));
    }
  }

  /** Has it killed, in the midst of its traffic, once {@code handoffs} more have begun. */
  void killAfter(int handoffs) {
    fuse.set(handoffs);
  }

  /** Counts one of its handoffs, on any thread. */
  void progress() {
    if (fuse.decrementAndGet() == 0) {
      killed = true;
      process.toHandle().destroyForcibly();
    }
  }

  void beginRound(int quota, long seed) throws IOException {
    if (dialer.isPresent()) {
      round = dialer.get().run(role.usesPuts(), quota, seed);
    } else {
      process.outputWriter(UTF_8).append(quota + " " + seed + "\n").flush();
      round = answer();
    }
  }

  /** Waits for every transfer to end. They may fail only because it was killed. */
  void endRound() {
    await(killable(round), "transferring");
  }

  private CompletableFuture<?> killable(CompletableFuture<?> transfers) {
    return transfers.handle(
        (ignored, failure) -> failure == null || killed ? null : transfers.join());
  }

  /** Waits for the kill. Our ends of its connections are left to close by themselves. */
  void awaitDeath() {
    awaitExit(SIGKILL_STATUS);
  }

  /** Tells it to check itself and exit. */
  void finish() throws IOException {
    dialer.ifPresent(Dialer::close);
    process.getOutputStream().close();
    awaitExit(0);
  }

  void destroy() {
    process.destroyForcibly().onExit().join();
  }

  private void awaitExit(int expected) {
    int status = await(process.onExit(), "exiting").exitValue();
    if (status != expected) {
      throw new IllegalStateException(this + " exited with " + status + ": " + readLine());
    }
    destroy(); // Closes its pipes.
  }

  private CompletableFuture<Integer> answer() {
    return inBackground(
        () -> {
          String line = readLine();
          if (!line.matches("\\d+")) {
            throw new IllegalStateException(line);
          }
          return Integer.parseInt(line);
        });
  }

  private String readLine() {
    return process.inputReader(UTF_8).lines().findFirst().orElse("it gave no reason");
  }

  private static <T> CompletableFuture<T> inBackground(Supplier<T> task) {
    return CompletableFuture.supplyAsync(task, job -> Thread.ofPlatform().daemon().start(job));
  }

  private <T> T await(CompletableFuture<T> step, String doing) {
    try {
      return step.copy().orTimeout(Soak.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    } catch (CompletionException failure) {
      if (failure.getCause() instanceof TimeoutException) {
        throw new IllegalStateException(this + " hung while " + doing, failure);
      }
      // A peer that failed by itself says why.
      String last = process.isAlive() || role.dials() ? "" : "; " + readLine();
      throw new IllegalStateException(
          this + " failed while " + doing + ": " + failure.getCause() + last, failure);
    }
  }

  @Override
  public String toString() {
    return "peer " + number + " (" + role + ", pid " + process.pid() + ")";
  }
}
