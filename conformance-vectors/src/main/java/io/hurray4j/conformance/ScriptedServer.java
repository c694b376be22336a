package io.hurray4j.conformance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/**
 * Tests a client. For each check it listens on loopback, asks the testee to connect there, and
 * plays the server's steps. Both what the client sends and what the testee answers are judged.
 */
final class ScriptedServer implements Subject {
  private final Subject testee;
  private final Duration timeout;

  ScriptedServer(Subject testee, Duration timeout) {
    this.testee = testee;
    this.timeout = timeout;
  }

  @Override
  public Verdict run(Check check, Strictness strictness) throws InterruptedException {
    CompletableFuture<Socket> accepted = new CompletableFuture<>();
    CompletableFuture<Verdict> played = new CompletableFuture<>();
    try (ServerSocket listener =
        new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
      var unused = Background.start(() -> serve(listener, check.vector(), accepted, played));
      Vector addressed = check.vector().at("tcp://127.0.0.1:" + listener.getLocalPort());
      Verdict answer = testee.run(new Check(addressed, check.op()), strictness);
      return combine(answer, accepted.isDone(), played);
    } catch (IOException e) {
      return new Verdict(Outcome.CRASHED, "the runner cannot serve on loopback: " + e);
    } finally {
      var unused = accepted.thenAccept(ScriptedServer::close);
    }
  }

  private Verdict combine(Verdict answer, boolean connected, CompletableFuture<Verdict> played)
      throws IOException, InterruptedException {
    Outcome outcome = answer.outcome();
    if (!outcome.isAnswer()
        || outcome == Outcome.UNSUPPORTED
        || outcome == Outcome.WRONGLY_ACCEPTED) {
      return answer;
    }
    if (!connected) {
      return new Verdict(Outcome.WRONG_VALUE, "the testee answered, and never connected");
    }
    try {
      Verdict steps = Background.await(played, timeout);
      // A client that gave up has a better reason than the closed connection that the server saw.
      boolean gaveUp = steps.outcome() == Outcome.WRONGLY_REFUSED && outcome != Outcome.PASS;
      return steps.outcome() == Outcome.PASS || gaveUp ? answer : steps;
    } catch (TimeoutException e) {
      return outcome == Outcome.PASS ? Background.timedOut(timeout) : answer;
    }
  }

  private static Socket serve(
      ServerSocket listener,
      Vector vector,
      CompletableFuture<Socket> accepted,
      CompletableFuture<Verdict> played)
      throws IOException {
    try (Socket socket = listener.accept()) {
      accepted.complete(socket);
      socket.setTcpNoDelay(true);
      Connection connection = new Connection(socket.getInputStream(), socket.getOutputStream());
      ServerScript script = new ServerScript(vector, connection);
      played.complete(script.play());
      if (!script.keepsConnection()) {
        socket.shutdownOutput();
      }
      // Closing with bytes unread would reset the connection, and the client could lose our reply.
      connection.drain();
      return socket;
    }
  }

  private static void close(Socket socket) {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
