package io.hurray4j.cli.files;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceBuffer.MapMode;
import io.hurray4j.runtime.View;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Reads or writes any buffer from the host, a piece at a time, so that none is staged whole. */
public final class Chunks {
  private static final long CHUNK_BYTES = 8 << 20;

  /** What is done with each piece, in order. */
  public interface Action {
    void accept(MemorySegment chunk) throws IOException;
  }

  private Chunks() {}

  public static void forEach(Buffer buffer, MapMode mode, Action action) throws IOException {
    for (long at = 0; at < buffer.byteSize(); at += CHUNK_BYTES) {
      long length = Math.min(CHUNK_BYTES, buffer.byteSize() - at);
      switch (buffer) {
        case Bytes bytes -> {
          try (View view =
              mode == MapMode.READ ? bytes.read() : bytes.write(AccessPolicy.ZERO_COPY)) {
            action.accept(view.segment().asSlice(at, length));
          }
        }
        case DeviceBuffer device -> {
          try (DeviceBuffer part = device.subBuffer(ElementType.UINT8, at, length);
              View view = part.mapToHost(mode)) {
            action.accept(view.segment());
          }
        }
      }
    }
  }

  /** Returns a view of {@code buffer}, which can be read while that is open. */
  public static ByteSource asSource(Buffer buffer) {
    return switch (buffer) {
      case Bytes bytes -> bytes.asSource();
      case DeviceBuffer device -> new DeviceSource(device);
    };
  }

  private record DeviceSource(DeviceBuffer buffer) implements ByteSource {
    @Override
    public long size() {
      return buffer.byteSize();
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      if (target.hasRemaining()) {
        try (DeviceBuffer part =
            buffer.subBuffer(ElementType.UINT8, position, target.remaining())) {
          forEach(part, MapMode.READ, chunk -> target.put(chunk.asByteBuffer()));
        }
      }
    }
  }
}
