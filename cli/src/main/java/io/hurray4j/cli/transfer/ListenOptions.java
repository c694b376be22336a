package io.hurray4j.cli.transfer;

import static java.util.Objects.requireNonNull;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.Converters;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Where a command listens and whom it admits; and the server that it then runs. */
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class ListenOptions {
  static final String LISTENING = "listening on ";

  @Option(
      names = "--listen",
      required = true,
      paramLabel = "ADDR",
      description = ConnectionOptions.ADDRESS + " Port 0 takes any free one.")
  String listen;

  @Option(names = "--insecure", description = "Allow tcp:// on an address other than loopback.")
  boolean insecure;

  @Option(names = "--verbose", description = "Log each transfer, and not only failures.")
  boolean verbose;

  @Option(
      names = "--max-connection-bytes",
      paramLabel = "N",
      description = "The most that one client may make it hold. Default: all of --max-bytes.")
  Converters.@Nullable Size maxConnectionBytes;

  @Mixin ConnectionOptions connection;

  Address address() throws CommandException {
    Address address = connection.address(listen);
    if (address instanceof Address.Tls && connection.certificate == null) {
      throw CommandException.usage("a tls:// server needs --tls-cert and --tls-key");
    }
    return address;
  }

  TransportOptions on(DeviceRuntime runtime) throws CommandException {
    TransportOptions options = connection.on(runtime).withInsecure(insecure);
    return maxConnectionBytes != null && maxConnectionBytes.bytes() >= 0
        ? options.withMaxConnectionBytes(maxConnectionBytes.bytes())
        : options;
  }

  /**
   * Serves until the process is told to stop. It then lets transfers finish, removes the socket's
   * files, runs {@code afterStop}, and writes the last of the log.
   */
  void serve(
      Terminal terminal,
      ServerLog log,
      TransportOptions options,
      TensorService service,
      Runnable afterStop)
      throws IOException, InterruptedException {
    try (TensorServer server = TensorServer.listen(address(), options.withObserver(log), service)) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server, afterStop, log)));
      terminal.println(LISTENING + server.address());
      terminal.out().flush();
      if (server.address() instanceof Address.Tcp) {
        terminal.warn(
            insecure
                ? "tcp:// admits anyone who can reach it; tls:// with --tls-ca does not"
                : "tcp:// on loopback admits every local user; unix:PATH admits only you");
      }
      server.whenClosed().get();
    } catch (ExecutionException died) {
      Throwable cause = requireNonNull(died.getCause());
      throw CommandException.invalid(String.valueOf(cause.getMessage()), cause);
    }
  }

  private static void stop(TensorServer server, Runnable afterStop, ServerLog log) {
    try (log) {
      server.close();
      afterStop.run();
    }
  }
}
