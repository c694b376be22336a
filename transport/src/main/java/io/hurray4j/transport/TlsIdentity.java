package io.hurray4j.transport;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.AlgorithmParameterSpec;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.PSSParameterSpec;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A certificate chain and its private key, read from PEM files as {@code openssl} writes them. The
 * key has signed something that the certificate verifies, so a wrong one fails at the start and not
 * in each handshake.
 */
record TlsIdentity(PrivateKey key, List<X509Certificate> chain) {
  private static final Map<String, String> SIGNATURES =
      Map.of(
          "RSA", "SHA256withRSA",
          "RSASSA-PSS", "RSASSA-PSS",
          "EC", "SHA256withECDSA",
          "EdDSA", "EdDSA",
          "Ed25519", "Ed25519",
          "Ed448", "Ed448");
  private static final AlgorithmParameterSpec USUAL_PSS =
      new PSSParameterSpec("SHA-256", "MGF1", MGF1ParameterSpec.SHA256, 32, 1);

  private static final byte DER_SEQUENCE = 0x30;
  private static final byte DER_OCTET_STRING = 0x04;
  private static final byte[] DER_ZERO = {0x02, 0x01, 0x00};

  static TlsIdentity read(Path chainFile, Path keyFile) throws IOException {
    List<X509Certificate> chain = Pem.certificatesOf(chainFile);
    PublicKey expected = chain.getFirst().getPublicKey();
    String certificate = (chain.size() > 1 ? "the first" : "the") + " certificate in " + chainFile;
    if (!SIGNATURES.containsKey(expected.getAlgorithm())) {
      throw new IOException(
          certificate
              + " has a key of type "
              + expected.getAlgorithm()
              + "; TLS needs RSA, EC, Ed25519 or Ed448");
    }
    String wrongKey = "the key in " + keyFile + " does not belong to " + certificate;
    PrivateKey key;
    try {
      key =
          KeyFactory.getInstance(expected.getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(readPkcs8(keyFile, expected)));
    } catch (GeneralSecurityException e) {
      throw new IOException(
          wrongKey + ": it is not a sound " + expected.getAlgorithm() + " key", e);
    }
    byte[] signature;
    try {
      Signature signer = signatureFor(expected);
      signer.initSign(key);
      signature = signer.sign();
    } catch (InvalidKeyException e) {
      throw new IOException(wrongKey + ": " + e.getMessage(), e);
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot sign with the key in " + keyFile + ": " + e.getMessage(), e);
    }
    try {
      Signature verifier = signatureFor(expected);
      verifier.initVerify(expected);
      if (!verifier.verify(signature)) {
        throw new IOException(wrongKey);
      }
    } catch (GeneralSecurityException e) {
      throw new IOException(wrongKey, e);
    }
    return new TlsIdentity(key, chain);
  }

  private static Signature signatureFor(PublicKey key) throws GeneralSecurityException {
    Signature signature = Signature.getInstance(SIGNATURES.get(key.getAlgorithm()));
    if (key.getAlgorithm().equals("RSASSA-PSS")) {
      signature.setParameter(Objects.requireNonNullElse(((RSAKey) key).getParams(), USUAL_PSS));
    }
    return signature;
  }

  private static byte[] readPkcs8(Path file, PublicKey expected) throws IOException {
    Pem block =
        Pem.blocksOf(file).stream()
            .filter(each -> each.label().endsWith("PRIVATE KEY"))
            .findFirst()
            .orElseThrow(() -> new IOException(file + " has no private key in PEM form"));
    if (block.label().startsWith("ENCRYPTED") || block.body().contains("Proc-Type: 4,ENCRYPTED")) {
      throw new IOException("the key in " + file + " is encrypted; 'openssl pkey' decrypts it");
    }
    return switch (block.label()) {
      case "PRIVATE KEY" -> block.decode();
      // PKCS#8 is one of these older forms behind the name of its algorithm.
      case "RSA PRIVATE KEY", "EC PRIVATE KEY" ->
          der(DER_SEQUENCE, DER_ZERO, algorithmOf(expected), der(DER_OCTET_STRING, block.decode()));
      default ->
          throw new IOException("the " + block + " is not a form that TLS uses; PKCS#8 is one");
    };
  }

  /** Returns the AlgorithmIdentifier, which is the first member of an encoded public key. */
  private static byte[] algorithmOf(PublicKey key) {
    ByteBuffer encoded = ByteBuffer.wrap(key.getEncoded());
    readDerHeader(encoded);
    int start = encoded.position();
    int length = readDerHeader(encoded);
    return Arrays.copyOfRange(encoded.array(), start, encoded.position() + length);
  }

  /** Skips a value's tag and length, and returns the length. */
  private static int readDerHeader(ByteBuffer in) {
    in.get();
    int first = in.get();
    int length = Math.max(first, 0);
    for (int left = first < 0 ? first & 0x7F : 0; left > 0; left--) {
      length = length << Byte.SIZE | Byte.toUnsignedInt(in.get());
    }
    return length;
  }

  private static byte[] der(byte tag, byte[]... members) {
    int length = Arrays.stream(members).mapToInt(member -> member.length).sum();
    int lengthBytes =
        length < 0x80 ? 0 : Integer.BYTES - Integer.numberOfLeadingZeros(length) / Byte.SIZE;
    ByteBuffer out = ByteBuffer.allocate(2 + lengthBytes + length).put(tag);
    out.put((byte) (lengthBytes == 0 ? length : 0x80 | lengthBytes));
    for (int i = lengthBytes - 1; i >= 0; i--) {
      out.put((byte) (length >>> (Byte.SIZE * i)));
    }
    Arrays.stream(members).forEach(out::put);
    return out.array();
  }

  @Override
  public String toString() {
    return chain.getFirst().getSubjectX500Principal().toString();
  }
}
