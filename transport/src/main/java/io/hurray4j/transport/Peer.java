package io.hurray4j.transport;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.internal.unix.UnixUser;
import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Who is at the far end of a connection. Immutable. A later release may add components.
 *
 * @param connectionId a number that no other connection of this process has
 * @param userId the peer's user, as the kernel gives it for a Unix socket on Linux
 * @param processId the peer's process when it connected, likewise
 * @param certificate the peer's own certificate, if TLS has verified one
 */
public record Peer(
    long connectionId,
    OptionalLong userId,
    OptionalLong processId,
    Optional<X509Certificate> certificate) {
  /**
   * Returns the name of {@link #userId()}, or that id in digits if it has none. It may ask a
   * directory service, and so block.
   */
  public Optional<String> user() {
    return userId.stream().mapToObj(id -> new UnixUser(id).name()).findFirst();
  }

  @Override
  public String toString() {
    return "connection "
        + connectionId
        + (userId.isPresent() ? " (user " + userId.getAsLong() + ")" : "")
        + certificate
            .map(own -> " (" + Text.escape(own.getSubjectX500Principal().getName()) + ")")
            .orElse("");
  }
}
