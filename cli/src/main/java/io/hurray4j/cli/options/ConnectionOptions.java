package io.hurray4j.cli.options;

import io.hurray4j.cli.console.CommandException;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that connects or listens: the memory limit and whom to trust. */
public final class ConnectionOptions {
  /** The help text of an option that takes an address. */
  public static final String ADDRESS = "unix:PATH, tcp://HOST:PORT or tls://HOST:PORT.";

  @Option(
      names = "--max-bytes",
      paramLabel = "N",
      description = "The most memory that tensors may take. Default: half of the machine's.")
  Converters.@Nullable Size maxBytes;

  @Option(
      names = "--allow-user",
      paramLabel = "NAME",
      description = "On unix:PATH, trust this user's process at the other end too. An id will do.")
  List<String> users = new ArrayList<>();

  @Option(names = "--allow-private", description = "Private tags are agreed with the peer.")
  boolean allowPrivate;

  @Option(names = "--tls-cert", paramLabel = "PEM", description = "This end's certificate chain.")
  public @Nullable Path certificate;

  @Option(names = "--tls-key", paramLabel = "PEM", description = "Its unencrypted key.")
  @Nullable Path privateKey;

  @Option(
      names = "--tls-ca",
      paramLabel = "PEM",
      description =
          "The authorities that the peer's certificate must come from. A server then demands one.")
  @Nullable Path authorities;

  public long limitBytes() {
    return maxBytes == null
        ? Allocator.defaultLimitBytes()
        : maxBytes.bytes() < 0 ? Long.MAX_VALUE : maxBytes.bytes();
  }

  /** Parses an address, and refuses certificates and users that it would not check. */
  public Address address(String text) throws CommandException {
    Address address = parse(text);
    checkTrust(address);
    return address;
  }

  public static Address parse(String address) throws CommandException {
    try {
      return Address.parse(address.strip());
    } catch (IllegalArgumentException e) {
      throw CommandException.usage(String.valueOf(e.getMessage()));
    }
  }

  /** Refuses an address that would not use a certificate that was given. */
  public static void requireTls(@Nullable Address address) throws CommandException {
    if (!(address instanceof Address.Tls)) {
      throw CommandException.usage(
          "the connection is not encrypted; certificates need a tls:// address");
    }
  }

  /**
   * Refuses certificates and users that a connection to {@code address}, or if that is null to our
   * own receiver, would not check.
   */
  public void checkTrust(@Nullable Address address) throws CommandException {
    if (!users.isEmpty() && !(address instanceof Address.Unix)) {
      throw CommandException.usage("--allow-user needs a unix: address; only that tells the user");
    }
    if ((certificate == null) != (privateKey == null)) {
      throw CommandException.usage("--tls-cert and --tls-key go together");
    }
    for (Path file :
        Stream.of(certificate, privateKey, authorities).filter(Objects::nonNull).toList()) {
      requireTls(address);
      if (!Files.isReadable(file)) {
        throw CommandException.usage("cannot read " + file);
      }
    }
  }

  /** Returns the options for a client that takes tensors into host memory alone. */
  public TransportOptions onHost(String command) throws CommandException {
    return on(DeviceRuntime.on(Allocator.host(command, limitBytes())));
  }

  public TransportOptions on(DeviceRuntime runtime) throws CommandException {
    TlsOptions tls = TlsOptions.defaults();
    if (certificate != null && privateKey != null) {
      tls = tls.withIdentity(certificate, privateKey);
    }
    if (authorities != null) {
      tls = tls.withTrustedServers(authorities).withTrustedClients(authorities);
    }
    TransportOptions options =
        TransportOptions.on(runtime).withPrivateTags(allowPrivate).withTls(tls);
    try {
      return options.withTrustedUsers(users.toArray(String[]::new));
    } catch (IllegalArgumentException noSuchUser) {
      throw CommandException.usage("--allow-user: " + noSuchUser.getMessage());
    }
  }

  public static TensorClient connect(Address address, TransportOptions options)
      throws CommandException {
    try {
      return TensorClient.connect(address, options);
    } catch (IOException e) {
      throw CommandException.invalid(String.valueOf(e.getMessage()), e);
    }
  }

  public static CommandException noRoom(String file, NoRoomException cause) {
    return CommandException.invalid(
        file + ": " + Rule.NO_ROOM + ": " + cause.getMessage() + "; --max-bytes sets the limit",
        cause);
  }
}
