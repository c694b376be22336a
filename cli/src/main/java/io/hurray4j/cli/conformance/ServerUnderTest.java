package io.hurray4j.cli.conformance;

import static java.util.Objects.requireNonNull;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.conformance.Subject;
import io.hurray4j.transport.Address;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name the server for the conformance conversations. */
final class ServerUnderTest {
  @Option(
      names = "--server",
      paramLabel = "ADDR",
      description = "Also play the conversations against this server. They put small tensors.")
  @Nullable String address;

  @Option(
      names = "--tls-ca",
      paramLabel = "FILE",
      description = "The PEM certificates to trust for tls://. Default: the JDK's.")
  @Nullable String authorities;

  boolean isGiven() {
    return address != null;
  }

  /** Returns the options that name this server again. */
  List<String> options() {
    return authorities == null
        ? List.of("--server", requireNonNull(address))
        : List.of("--server", requireNonNull(address), "--tls-ca", authorities);
  }

  Subject subject(Duration timeout, Terminal terminal) throws CommandException {
    Address server = ConnectionOptions.parse(requireNonNull(address));
    if (authorities != null) {
      ConnectionOptions.requireTls(server);
    }
    return switch (server) {
      case Address.Unix(String path) when path.startsWith("@") ->
          throw CommandException.usage(
              "the runner cannot reach an abstract socket; listen on a path");
      case Address.Unix(String path) ->
          Subject.server(UnixDomainSocketAddress.of(path), null, timeout);
      case Address.Tcp(String host, int port) ->
          Subject.server(new InetSocketAddress(host, port), null, timeout);
      case Address.Tls(String host, int port) ->
          Subject.server(new InetSocketAddress(host, port), tls(terminal), timeout);
    };
  }

  private SSLContext tls(Terminal terminal) throws CommandException {
    try {
      return authorities == null
          ? SSLContext.getDefault()
          : Input.read(authorities, terminal, ServerUnderTest::trusting);
    } catch (GeneralSecurityException e) {
      throw CommandException.invalid("TLS is not available: " + e.getMessage(), e);
    }
  }

  private static SSLContext trusting(Input pem) throws IOException {
    try {
      KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
      trusted.load(null, null);
      InputStream in = Channels.newInputStream(pem.channel());
      for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        trusted.setCertificateEntry("authority-" + trusted.size(), each);
      }
      if (trusted.size() == 0) {
        throw new IOException("it holds no certificate");
      }
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(trusted);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IOException("it holds no certificate: " + e.getMessage(), e);
    }
  }
}
