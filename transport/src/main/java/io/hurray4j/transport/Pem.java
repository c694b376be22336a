package io.hurray4j.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;

/** One block of a PEM file: the label after {@code BEGIN}, and the text up to {@code END}. */
record Pem(Path file, String label, String body) {
  private static final int MAX_FILE_BYTES = 16 << 20;
  private static final Pattern BLOCK =
      Pattern.compile("(?s)-----BEGIN ([A-Z0-9 ]{1,40})-----(.*?)-----END \\1-----");

  /** Returns the blocks of a file in order. Text around them is ignored, as OpenSSL does. */
  static List<Pem> blocksOf(Path file) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_FILE_BYTES + 1);
    } catch (IOException e) {
      throw new IOException("cannot read " + file, e);
    }
    if (bytes.length > MAX_FILE_BYTES) {
      throw new IOException(file + " has more than " + MAX_FILE_BYTES + " bytes, so is not PEM");
    }
    return BLOCK
        .matcher(new String(bytes, ISO_8859_1))
        .results()
        .map(block -> new Pem(file, block.group(1), block.group(2)))
        .toList();
  }

  /** Returns the certificates of a file in order, of which there is at least one. */
  static List<X509Certificate> certificatesOf(Path file) throws IOException {
    List<X509Certificate> certificates = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (Pem block : blocksOf(file)) {
        if (block.label.endsWith("CERTIFICATE")) {
          certificates.add(
              (X509Certificate)
                  factory.generateCertificate(new ByteArrayInputStream(block.decode())));
        }
      }
    } catch (CertificateException e) {
      throw new IOException(
          "certificate " + (certificates.size() + 1) + " in " + file + " is damaged", e);
    }
    if (certificates.isEmpty()) {
      throw new IOException(file + " has no certificate in PEM form");
    }
    return certificates;
  }

  byte[] decode() throws IOException {
    try {
      return Base64.getMimeDecoder().decode(body);
    } catch (IllegalArgumentException e) {
      throw new IOException("the " + label + " in " + file + " is not Base64", e);
    }
  }

  @Override
  public String toString() {
    return label + " in " + file; // The body may be a secret.
  }
}
