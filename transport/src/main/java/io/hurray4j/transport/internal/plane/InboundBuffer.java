package io.hurray4j.transport.internal.plane;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.wire.Refusal;

/** One buffer of a tensor that is arriving. It is either finished or discarded, once. */
public interface InboundBuffer {
  /** Returns whether {@link #finish} waits for a device or the kernel, and so needs a worker. */
  boolean blocks();

  /** Returns the buffer, which the caller then owns. If it throws, nothing is left held. */
  Buffer finish() throws Refusal;

  void discard();

  /** Host memory that is the buffer itself. */
  record OnHost(Bytes bytes) implements InboundBuffer {
    @Override
    public boolean blocks() {
      return false;
    }

    @Override
    public Buffer finish() {
      return bytes;
    }

    @Override
    public void discard() {
      bytes.close();
    }
  }

  /** Host memory that is copied to where the handle says, once it is whole. */
  record Staged(Bytes bytes, BufferHandle handle, ConnectionMemory room) implements InboundBuffer {
    @Override
    public boolean blocks() {
      return true;
    }

    @Override
    public Buffer finish() {
      try (bytes) {
        return room.place(handle, bytes);
      }
    }

    @Override
    public void discard() {
      bytes.close();
    }
  }
}
