package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.netty.Channels;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The whole contract under TLS with client certificates, and who is turned away. */
class TlsTransferTest extends TransferContract {
  private static final Address ADDRESS_WITH_TLS = Address.parse("tls://127.0.0.1:0");
  @TempDir static Path keys;

  @BeforeAll
  static void makeCertificates() throws Exception {
    Path store = keys.resolve("store.p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    for (Map.Entry<String, String> subject :
        Map.of("server", "ip:127.0.0.1", "other", "dns:other.invalid").entrySet()) {
      String name = subject.getKey();
      String flags =
          "-J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -storepass secret -alias "
              + name
              + " -dname CN="
              + name
              + " -ext san="
              + subject.getValue()
              + " -keystore";
      List<String> command = new ArrayList<>(List.of(keytool));
      command.addAll(List.of(flags.split(" ", -1)));
      command.add(store.toString());
      assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
      KeyStore read = KeyStore.getInstance(store.toFile(), "secret".toCharArray());
      writePem(name + ".crt", "CERTIFICATE", read.getCertificate(name).getEncoded());
      writePem(
          name + ".key", "PRIVATE KEY", read.getKey(name, "secret".toCharArray()).getEncoded());
    }
  }

  private static void writePem(String file, String label, byte[] bytes) throws IOException {
    Files.writeString(
        keys.resolve(file),
        "-----BEGIN %s-----\n%s\n-----END %s-----\n"
            .formatted(label, Base64.getMimeEncoder().encodeToString(bytes), label));
  }

  private static TlsOptions as(String name) {
    return TlsOptions.defaults().withIdentity(certificate(name), keys.resolve(name + ".key"));
  }

  private static Path certificate(String name) {
    return keys.resolve(name + ".crt");
  }

  @BeforeEach
  void trustTheServer() {
    fixture.clientOptions =
        fixture.clientOptions.withTls(as("other").withTrustedServers(certificate("server")));
  }

  @Override
  TensorServer listen(TransportOptions options) throws IOException {
    TlsOptions tls = as("server").withTrustedClients(certificate("other"));
    return fixture.listen(ADDRESS_WITH_TLS, options.withTls(tls));
  }

  @Override
  TransferPath path() {
    return TransferPath.SOCKET;
  }

  private Throwable failureOf(TensorServer server, TlsOptions tls) {
    return catchThrowable(() -> fixture.connect(server, fixture.clientOptions.withTls(tls)));
  }

  @Test
  void aTrustedCertificateForAnotherHostIsRefused() throws IOException {
    TensorServer server =
        fixture.listen(ADDRESS_WITH_TLS, fixture.serverOptions.withTls(as("other")));
    assertThat(failureOf(server, TlsOptions.defaults().withTrustedServers(certificate("other"))))
        .hasCauseInstanceOf(SSLHandshakeException.class)
        .hasMessageContaining("matching IP address 127.0.0.1");
  }

  @Test
  void aMethodKnowsItsCallersCertificate() throws IOException {
    TlsOptions tls = as("server").withTrustedClients(certificate("other"));
    TensorService service =
        TensorService.builder()
            .method(
                "who",
                call -> {
                  X509Certificate shown = call.peer().certificate().orElseThrow();
                  return NamedTensors.builder()
                      .add("x", call.inputs().get("x"))
                      .metadata("subject", shown.getSubjectX500Principal().getName())
                      .build();
                })
            .build();
    TensorClient client =
        fixture.connect(
            fixture.closeLater(
                TensorServer.listen(
                    ADDRESS_WITH_TLS, fixture.serverOptions.withTls(tls), service)));
    Tensor input = fixture.tensor(client.allocator(), Fixture.random(9));
    try (NamedTensors outputs = client.call("who", NamedTensors.of("x", input)).join()) {
      assertThat(outputs.metadata()).containsEntry("subject", "CN=other");
      assertThat(Fixture.contents(outputs.get("x").bytes(0))).isEqualTo(Fixture.random(9));
    }
  }

  @Test
  void aServerThatIsNotTrustedIsRefused() throws IOException {
    assertThat(failureOf(listen(fixture.serverOptions), as("other")))
        .hasCauseInstanceOf(SSLHandshakeException.class);
  }

  @Test
  void aClientNeedsACertificateThatTheServerTrusts() throws Exception {
    TensorServer server = listen(fixture.serverOptions);
    for (TlsOptions tls : List.of(TlsOptions.defaults(), as("server"))) {
      assertThat(failureOf(server, tls.withTrustedServers(certificate("server"))))
          .isInstanceOf(IOException.class);
    }
    Address plain = new Address.Tcp("127.0.0.1", ((Address.Tls) server.address()).port());
    assertThatThrownBy(() -> TensorClient.connect(plain, fixture.clientOptions))
        .isInstanceOf(IOException.class);
    TensorClient client = fixture.connect(server);
    client.put("k", fixture.tensor(client.allocator(), random(1))).join();
  }

  @Test
  void aMissingCertificateIsNamed() {
    assertThatThrownBy(() -> fixture.listen(ADDRESS_WITH_TLS, fixture.serverOptions))
        .hasMessageEndingWith("TLS needs a certificate and its key");
    assertThatThrownBy(
            () -> fixture.listen(ADDRESS_WITH_TLS, fixture.serverOptions.withTls(as("none"))))
        .hasMessageEndingWith("cannot read " + certificate("none"));
  }

  @Test
  void beyondLoopbackAServerNeedsTlsOrTheInsecureSwitch() throws IOException {
    Address plain = Address.parse("tcp://0.0.0.0:0");
    assertThatThrownBy(() -> Channels.listeningAddress(plain, fixture.serverOptions.insecure()))
        .hasMessageContaining("needs tls://, or the insecure option");
    assertThat(
            Channels.listeningAddress(plain, fixture.serverOptions.withInsecure(true).insecure()))
        .isEqualTo(Channels.listeningAddress(Address.parse("tls://0.0.0.0:0"), false));
  }
}
