package io.hurray4j.cli;

import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TlsOptions;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What {@code send}, {@code serve} and {@code fetch} can say about a connection. */
final class ConnectionOptions {
  @Option(
      names = "--max-bytes",
      paramLabel = "N",
      description = "The most memory that tensors may take. Default: half of the machine's.")
  Values.@Nullable Size maxBytes;

  @Option(names = "--allow-private", description = "Private tags are agreed with the peer.")
  boolean allowPrivate;

  @Option(names = "--tls-cert", paramLabel = "PEM", description = "This end's certificate chain.")
  @Nullable Path certificate;

  @Option(names = "--tls-key", paramLabel = "PEM", description = "Its unencrypted PKCS#8 key.")
  @Nullable Path privateKey;

  @Option(
      names = "--tls-ca",
      paramLabel = "PEM",
      description =
          "The authorities that the peer's certificate must come from. A server then demands one.")
  @Nullable Path authorities;

  long limitBytes() {
    return maxBytes == null
        ? Allocator.defaultLimitBytes()
        : maxBytes.bytes() < 0 ? Long.MAX_VALUE : maxBytes.bytes();
  }

  /** Parses an address, and refuses certificates that it would not use. */
  Address address(String text) throws Failure {
    Address address = parse(text);
    checkCertificates(address);
    return address;
  }

  static Address parse(String address) throws Failure {
    try {
      return Address.parse(address.strip());
    } catch (IllegalArgumentException e) {
      throw Failure.usage(String.valueOf(e.getMessage()));
    }
  }

  /** Refuses an address that would not use a certificate that was given. */
  static void requireTls(@Nullable Address address) throws Failure {
    if (!(address instanceof Address.Tls)) {
      throw Failure.usage("the connection is not encrypted; certificates need a tls:// address");
    }
  }

  /**
   * Refuses certificates that a connection to {@code address}, or to our own receiver, would not
   * use.
   */
  void checkCertificates(@Nullable Address address) throws Failure {
    if ((certificate == null) != (privateKey == null)) {
      throw Failure.usage("--tls-cert and --tls-key go together");
    }
    for (Path file :
        Stream.of(certificate, privateKey, authorities).filter(Objects::nonNull).toList()) {
      requireTls(address);
      if (!Files.isReadable(file)) {
        throw Failure.usage("cannot read " + file);
      }
    }
  }

  TransportOptions on(DeviceRuntime runtime) {
    TlsOptions tls = TlsOptions.defaults();
    if (certificate != null && privateKey != null) {
      tls = tls.withIdentity(certificate, privateKey);
    }
    if (authorities != null) {
      tls = tls.withTrustedServers(authorities).withTrustedClients(authorities);
    }
    return TransportOptions.on(runtime).withPrivateTags(allowPrivate).withTls(tls);
  }

  static TensorClient connect(Address address, TransportOptions options) throws Failure {
    try {
      return TensorClient.connect(address, options);
    } catch (IOException e) {
      throw Failure.invalid(String.valueOf(e.getMessage()), e);
    }
  }

  static Failure noRoom(String file, NoRoomException cause) {
    return Failure.invalid(
        file + ": " + Rule.NO_ROOM + ": " + cause.getMessage() + "; --max-bytes sets the limit",
        cause);
  }
}
