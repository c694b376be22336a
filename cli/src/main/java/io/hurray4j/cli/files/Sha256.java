package io.hurray4j.cli.files;

import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceBuffer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Computes the SHA-256 of a buffer or a channel, as hex. */
public final class Sha256 {
  private static final long CHUNK_BYTES = 1 << 20;

  private Sha256() {}

  private static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new LinkageError("every JDK has SHA-256", e);
    }
  }

  public static String of(Buffer buffer) throws IOException {
    MessageDigest digest = newDigest();
    Chunks.forEach(buffer, DeviceBuffer.MapMode.READ, chunk -> digest.update(chunk.asByteBuffer()));
    return HexFormat.of().formatHex(digest.digest());
  }

  public static String of(ReadableByteChannel bytes, long byteSize) throws IOException {
    MessageDigest digest = newDigest();
    ByteBuffer chunk =
        ByteBuffer.allocate(byteSize > 0 && byteSize < CHUNK_BYTES ? (int) byteSize : 1 << 16);
    while (bytes.read(chunk.clear()) >= 0) {
      digest.update(chunk.flip());
    }
    return HexFormat.of().formatHex(digest.digest());
  }
}
