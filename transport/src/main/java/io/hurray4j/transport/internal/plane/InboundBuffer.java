package io.hurray4j.transport.internal.plane;

import io.hurray4j.runtime.Buffer;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** One buffer of a tensor that is arriving. It is either finished or discarded, once. */
public interface InboundBuffer {
  /** Returns the bytes that data frames have still to bring. A lent buffer arrives whole. */
  default long missingBytes() {
    return 0;
  }

  /** Takes as much of {@code bytes} as is missing. */
  default void fill(ByteBuf bytes) throws Refusal {}

  /** Returns the memory of its next bytes, for the socket to read into; or null. */
  default @Nullable ByteBuf readTarget(int mostBytes) {
    return null;
  }

  /** Returns how much of the connection's memory a lent buffer keeps from other uses. */
  default long heldBytes() {
    return 0;
  }

  /** Returns why a lent buffer is copied before it is delivered, or null if it is not. */
  default @Nullable String copyReason() {
    return null;
  }

  /** Returns whether {@link #finish} waits for a device or the kernel, and so needs a worker. */
  boolean blocks();

  /** Returns the buffer, which the caller then owns. If it throws, nothing is left held. */
  Buffer finish() throws Refusal;

  void discard();
}
