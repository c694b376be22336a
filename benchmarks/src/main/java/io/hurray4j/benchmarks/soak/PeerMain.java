package io.hurray4j.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.transport.Counters;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;

/**
 * A peer's process. A server prints its port, and a client 0 once it is connected. A client then
 * reads lines of a quota and a seed, and prints a line for each when it has made the transfers. The
 * end of its input ends it, so it never outlives the soak. A failure makes it exit with 1.
 */
final class PeerMain {
  private PeerMain() {}

  /** Takes the role, the peer's number, the socket, the port and the number of connections. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler(
        (ignored, failure) -> {
          failure.printStackTrace();
          fail(failure.toString());
        });
    Role role = Role.valueOf(args[0]);
    int peer = Integer.parseInt(args[1]);
    Path socket = Path.of(args[2]);
    Cargo cargo = new Cargo(PeerMain::fail, ignored -> {});
    if (role.dials()) {
      int port = Integer.parseInt(args[3]);
      int count = Integer.parseInt(args[4]);
      try (Dialer dialer = new Dialer(Dialer.newLoop(), socket, port, count, cargo, peer)) {
        System.out.println(0);
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = orders.readLine(); line != null; line = orders.readLine()) {
          String[] words = line.split(" ", 2);
          dialer.run(role.usesPuts(), Integer.parseInt(words[0]), Long.parseLong(words[1])).join();
          System.out.println(0);
        }
      }
    } else {
      try (Listener listener = new Listener(socket, cargo)) {
        System.out.println(listener.port());
        System.in.readAllBytes();
      }
    }
    cargo.closeHeld();
    if (!Soak.eventually(() -> Usage.isIdle(cargo))) {
      fail("it ends with " + cargo.reservedBytes() + " bytes and " + Counters.ofProcess());
    }
    System.exit(0);
  }

  private static void fail(String reason) {
    System.out.println(reason);
    Runtime.getRuntime().halt(1);
  }
}
