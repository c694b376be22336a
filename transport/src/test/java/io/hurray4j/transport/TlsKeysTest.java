package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys as {@code openssl} writes them work at both ends, and a wrong one is named at the start. */
@EnabledOnOs(OS.LINUX)
class TlsKeysTest {
  private static final Address ANY_PORT = Address.parse("tls://127.0.0.1:0");

  @TempDir Path directory;

  private void openssl(String arguments) throws Exception {
    Process process =
        new ProcessBuilder(List.of(("openssl " + arguments).split(" ")))
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .start();
    List<String> output = process.inputReader().lines().toList();
    assertThat(process.waitFor()).as("%s", output).isZero();
  }

  private void certify(String makeKey) throws Exception {
    openssl(makeKey.replace("KEY", "-out key.pem"));
    openssl("req -x509 -key key.pem -subj /CN=a -addext subjectAltName=IP:127.0.0.1 -out cert.pem");
  }

  private TransportOptions using(String certificate, String key) {
    Path trusted = directory.resolve("cert.pem");
    return TransportOptions.defaults()
        .withTls(
            TlsOptions.defaults()
                .withIdentity(directory.resolve(certificate), directory.resolve(key))
                .withTrustedServers(trusted)
                .withTrustedClients(trusted));
  }

  private static void handOver(TransportOptions options) throws IOException {
    try (TensorServer server = TensorServer.listen(ANY_PORT, options, ReceivedTensor::close);
        TensorClient client = TensorClient.connect(server.address(), options);
        Tensor tensor = Tensor.copyOf(client.allocator(), new int[] {7}, Shape.of(1))) {
      assertThat(client.put("k", tensor).join().path()).isEqualTo(TransferPath.SOCKET);
    }
  }

  private static void assertRefused(TransportOptions options, String message) {
    assertThatThrownBy(() -> TensorServer.listen(ANY_PORT, options, ReceivedTensor::close).close())
        .isInstanceOf(IOException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "genpkey -algorithm ed25519 KEY",
        "genpkey -algorithm ed448 KEY",
        "genpkey -algorithm rsa KEY",
        "genpkey -algorithm rsa-pss KEY",
        "genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-384 KEY",
        "genrsa -traditional KEY",
        "ecparam -genkey -name prime256v1 KEY",
        "ecparam -genkey -name secp521r1 -noout KEY"
      })
  void aKeyWorksAtBothEnds(String makeKey) throws Exception {
    certify(makeKey);
    handOver(using("cert.pem", "key.pem"));
  }

  @Test
  void theKeyAndTheCertificateMayShareAFile() throws Exception {
    certify("genpkey -algorithm ed25519 KEY");
    Files.writeString(
        directory.resolve("both.pem"),
        Files.readString(directory.resolve("key.pem"))
            + "a comment\n"
            + Files.readString(directory.resolve("cert.pem")).replace("\n", "\r\n"));
    handOver(using("both.pem", "both.pem"));
  }

  @ParameterizedTest
  @CsvSource({
    "ecparam -genkey -name prime256v1, does not belong to the certificate",
    "ecparam -genkey -name secp384r1, does not belong to the certificate",
    "genpkey -algorithm ed25519, it is not a sound EC key",
    "pkcs8 -topk8 -in key.pem -passout pass:secret, is encrypted",
    "ec -in key.pem -aes128 -passout pass:secret, is encrypted",
    "pkey -in key.pem -pubout, has no private key in PEM form",
    "pkey -in key.pem -outform der, has no private key in PEM form"
  })
  void aWrongKeyIsNamed(String makeKey, String message) throws Exception {
    certify("ecparam -genkey -name prime256v1 KEY");
    openssl(makeKey + " -out wrong.pem");
    assertRefused(using("cert.pem", "wrong.pem"), message);
  }

  @Test
  void aCurveThatTheJdkLacksAndSwappedFilesAreNamed() throws Exception {
    certify("ecparam -genkey -name secp256k1 KEY");
    assertRefused(using("cert.pem", "key.pem"), "cannot sign with the key in");
    assertRefused(using("key.pem", "cert.pem"), "key.pem has no certificate in PEM form");
  }
}
