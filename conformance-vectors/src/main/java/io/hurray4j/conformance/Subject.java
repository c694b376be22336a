package io.hurray4j.conformance;

import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** An implementation under test. For one thread at a time; whoever makes one closes it. */
public interface Subject extends AutoCloseable {
  /** Returns hurray4j's own codec, validator and client, in this process. */
  static Subject ourselves() {
    return (check, strictness) ->
        Judge.judge(check, Testee.answer(Judge.request(check)), strictness);
  }

  /**
   * Starts a testee, and again whenever it has ended, hung or left the protocol.
   *
   * @param timeout how long one answer may take, the start of the process included
   * @throws IOException if the command cannot be started
   */
  static Subject testee(List<String> command, Duration timeout) throws IOException {
    return new TesteeProcess(command, timeout);
  }

  /**
   * Returns a server, to which each conversation makes a connection of its own.
   *
   * @param address an Internet or a Unix socket address
   * @param tls what secures each Internet connection, with the host name verified; or null
   * @param timeout how long one conversation may take
   */
  static Subject server(SocketAddress address, @Nullable SSLContext tls, Duration timeout) {
    return new Server(address, tls, timeout);
  }

  /**
   * Returns the client of a testee, to which the runner plays the server. It leaves the testee
   * open.
   *
   * @param timeout how long the client may take over its last messages, once the testee has
   *     answered
   */
  static Subject client(Subject testee, Duration timeout) {
    return new ScriptedServer(testee, timeout);
  }

  /** Runs one check, whose {@linkplain Vector#target() target} is what this is. */
  Verdict run(Check check, Strictness strictness) throws InterruptedException;

  @Override
  default void close() {}
}
