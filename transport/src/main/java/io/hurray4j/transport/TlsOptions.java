package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The certificates for {@code tls://} addresses, as PEM files. Immutable; start from {@link
 * #defaults()}. A client always checks that the server's certificate names the host it asked for.
 */
public final class TlsOptions {
  private record Identity(Path certificateChain, Path privateKey) {}

  private static final TlsOptions DEFAULTS = new TlsOptions(null, null, null);

  private final @Nullable Identity identity;
  private final @Nullable Path serverAuthorities;
  private final @Nullable Path clientAuthorities;

  private TlsOptions(
      @Nullable Identity identity,
      @Nullable Path serverAuthorities,
      @Nullable Path clientAuthorities) {
    this.identity = identity;
    this.serverAuthorities = serverAuthorities;
    this.clientAuthorities = clientAuthorities;
  }

  /** Returns options with no certificate, which trust the authorities that the JDK does. */
  public static TlsOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Returns these options with this end's certificate and its unencrypted key: RSA, EC, Ed25519 or
   * Ed448. Listening or connecting fails at once if the key is not the first certificate's.
   */
  public TlsOptions withIdentity(Path certificateChain, Path privateKey) {
    Identity own = new Identity(requireNonNull(certificateChain), requireNonNull(privateKey));
    return new TlsOptions(own, serverAuthorities, clientAuthorities);
  }

  /** Returns options for a client that trusts only the certificates in {@code authorities}. */
  public TlsOptions withTrustedServers(Path authorities) {
    return new TlsOptions(identity, requireNonNull(authorities), clientAuthorities);
  }

  /** Returns options for a server that demands a certificate from one of {@code authorities}. */
  public TlsOptions withTrustedClients(Path authorities) {
    return new TlsOptions(identity, serverAuthorities, requireNonNull(authorities));
  }

  SslContext forClient() throws IOException {
    SslContextBuilder builder =
        SslContextBuilder.forClient().endpointIdentificationAlgorithm("HTTPS");
    if (identity != null) {
      TlsIdentity own = TlsIdentity.read(identity.certificateChain, identity.privateKey);
      builder.keyManager(own.key(), own.chain());
    }
    if (serverAuthorities != null) {
      builder.trustManager(Pem.certificatesOf(serverAuthorities));
    }
    return builder.build();
  }

  SslContext forServer() throws IOException {
    if (identity == null) {
      throw new IOException("TLS needs a certificate and its key");
    }
    TlsIdentity own = TlsIdentity.read(identity.certificateChain, identity.privateKey);
    SslContextBuilder builder = SslContextBuilder.forServer(own.key(), own.chain());
    if (clientAuthorities != null) {
      builder.trustManager(Pem.certificatesOf(clientAuthorities)).clientAuth(ClientAuth.REQUIRE);
    }
    return builder.build();
  }
}
