package io.hurray4j.conformance;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** A live server, reached with the JDK's sockets and none of our transport. */
final class Server implements Subject {
  private final SocketAddress address;
  private final @Nullable SSLContext tls;
  private final Duration timeout;

  Server(SocketAddress address, @Nullable SSLContext tls, Duration timeout) {
    this.address = address;
    this.tls = tls;
    this.timeout = timeout;
  }

  @Override
  public Verdict run(Check check, Strictness strictness) throws InterruptedException {
    try (SocketChannel channel =
        address instanceof InetSocketAddress
            ? SocketChannel.open()
            : SocketChannel.open(StandardProtocolFamily.UNIX)) {
      return Background.await(
          Background.start(() -> new ClientScript(check, strictness, connect(channel)).play()),
          timeout);
    } catch (TimeoutException e) {
      return Background.timedOut(timeout);
    } catch (IOException e) {
      return new Verdict(Outcome.CRASHED, "cannot connect: " + e);
    }
  }

  private Connection connect(SocketChannel channel) throws IOException {
    if (address instanceof InetSocketAddress internet) {
      channel.setOption(StandardSocketOptions.TCP_NODELAY, true).socket().connect(internet);
      if (tls != null) {
        SSLSocket socket =
            (SSLSocket)
                tls.getSocketFactory()
                    .createSocket(
                        channel.socket(), internet.getHostString(), internet.getPort(), true);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        socket.startHandshake();
        return new Connection(socket.getInputStream(), socket.getOutputStream());
      }
    } else {
      channel.connect(address);
    }
    return new Connection(Channels.newInputStream(channel), Channels.newOutputStream(channel));
  }
}
