package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.HostAllocator;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * The storage that one connection may hold. Pooled segments that are mapped and idle are only a
 * cache, so before it refuses it takes back those of every connection under the same limit.
 */
public final class ConnectionMemory {
  private static final Set<ConnectionMemory> WITH_SEGMENTS = ConcurrentHashMap.newKeySet();

  private final DeviceRuntime runtime;
  private final AbstractAllocator total;
  private final HostAllocator memory;
  private volatile Runnable dropIdleSegments = () -> {};

  public ConnectionMemory(TransportOptions options) {
    this.runtime = options.runtime();
    this.total = (AbstractAllocator) runtime.hostAllocator();
    this.memory = new HostAllocator("connection", options.maxConnectionBytes(), total);
  }

  public AbstractAllocator memory() {
    return memory;
  }

  /** Names what gives back this connection's idle segments. It may be run on any thread. */
  public void onShortage(Runnable dropIdle) {
    dropIdleSegments = dropIdle;
    WITH_SEGMENTS.add(this);
  }

  public void requireDevice(DeviceTag device) throws Refusal {
    if (!runtime.deviceTags().contains(device)) {
      throw new Refusal(
          Rule.DEVICE_UNAVAILABLE,
          "device " + device + " is not served here; available: " + runtime.deviceTags());
    }
  }

  /** Refuses a tensor that could never be held, before anything is allocated for it. */
  public void requireServed(TensorDescriptor descriptor) throws Refusal {
    try {
      descriptor.buffers().forEach(runtime::requireServed);
    } catch (DeviceUnavailableException e) {
      throw Refusal.of(e);
    }
  }

  /** Returns uninitialized host memory, for bytes that cross the socket. */
  public Bytes allocate(long byteSize, long alignment) throws Refusal {
    return claim(byteSize, () -> memory.allocateUninitialized(byteSize, alignment));
  }

  /** Returns storage of which {@code handle} is true, with a copy of {@code source}. It blocks. */
  public Buffer place(BufferHandle handle, Buffer source) {
    return Staging.place(source, handle, runtime.withHostAllocator(memory));
  }

  /** Returns the runtime's context for a device. */
  public DeviceContext context(DeviceTag device) {
    return runtime
        .context(device)
        .orElseThrow(
            () ->
                new DeviceUnavailableException(
                    "the connection's runtime has no " + device + " context"));
  }

  /** Counts a mapping against the limits, until {@code memory().refund}. */
  public void reserve(long bytes) throws Refusal {
    claim(
        bytes,
        () -> {
          memory.reserve(bytes);
          return bytes;
        });
  }

  private <T> T claim(long bytes, Supplier<T> attempt) throws Refusal {
    Iterator<ConnectionMemory> others = null;
    while (true) {
      try {
        return attempt.get();
      } catch (NoRoomException full) {
        if (others == null) {
          dropIdleSegments.run();
          others = WITH_SEGMENTS.stream().filter(room -> room.total.equals(total)).iterator();
        } else if (others.hasNext() && bytes <= memory.limitBytes() - memory.reservedBytes()) {
          others.next().dropIdleSegments.run();
        } else {
          throw Refusal.of(full);
        }
      }
    }
  }

  public void end() {
    WITH_SEGMENTS.remove(this);
    memory.shutDown();
  }
}
