package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.interop.ArrivingMemory;
import io.hurray4j.runtime.interop.DeviceQuota;
import io.hurray4j.runtime.interop.MemoryQuota;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The tensor memory that one connection may hold, within the limit that all connections share.
 *
 * <p>Before it refuses, it evicts the idle memory of every pool that shares the limit. Then, if
 * another connection fills a quarter of the shared limit with unfinished transfers that are larger
 * than this one's, those give way: one slow peer cannot starve the rest.
 */
public final class ConnectionMemory {
  private static final Set<ConnectionMemory> OPEN = ConcurrentHashMap.newKeySet();

  private final DeviceRuntime runtime;
  private final Allocator total;
  private final MemoryQuota quota;
  private final Map<DeviceTag, DeviceQuota> deviceQuotas = new ConcurrentHashMap<>();
  private final Staging staging = new Staging();
  // The sizes of the buffers that are being filled, of which only the filled part is charged.
  private final AtomicLong announcedBytes = new AtomicLong();
  // What unfinished transfers hold. Only the session's thread writes it.
  private final AtomicLong unfinishedBytes = new AtomicLong();
  // What those transfers are about to give back, which other connections may spend already.
  private final AtomicLong yieldingBytes = new AtomicLong();

  private volatile Runnable dropUnfinished = () -> {};

  ConnectionMemory(TransportOptions options) {
    this.runtime = options.runtime();
    this.total = runtime.hostAllocator();
    this.quota = new MemoryQuota("connection", options.maxConnectionBytes(), total);
  }

  /**
   * Makes this connection one that others can ask for room.
   *
   * @param dropUnfinished has the session fail its unfinished transfers and call {@link #yielded};
   *     it may be run on any thread
   */
  public void open(Runnable dropUnfinished) {
    this.dropUnfinished = dropUnfinished;
    OPEN.add(this);
  }

  public MemoryQuota quota() {
    return quota;
  }

  public void requireDevice(DeviceTag device) throws Refusal {
    if (!runtime.deviceTags().contains(device)) {
      throw new Refusal(
          Rule.DEVICE_UNAVAILABLE,
          "device " + device + " is not served here; available: " + runtime.deviceTags());
    }
  }

  /** Refuses a tensor whose device, class or alignment cannot be provided. */
  public void requireServed(TensorDescriptor descriptor) throws Refusal {
    try {
      descriptor.buffers().forEach(runtime::requireServed);
    } catch (DeviceUnavailableException e) {
      throw Refusal.of(e);
    }
  }

  /** Refuses an unsigned size that passes this connection's limit, and so could never be held. */
  public void requireWithinLimit(long bytes) throws Refusal {
    if (Unsigned.less(quota.allocator().limitBytes(), bytes)) {
      try {
        quota.requireRoom(bytes, 0);
      } catch (NoRoomException full) {
        throw Refusal.of(full);
      }
    }
  }

  /** Returns uninitialized host memory, for a device's bytes on their way to the socket. */
  public Bytes allocate(long byteSize, long alignment) throws Refusal {
    claim(byteSize, overdraft -> quota.requireRoom(byteSize + alignment, 0));
    return quota.allocator().allocateUninitialized(byteSize, alignment);
  }

  /**
   * Returns memory for bytes from the socket, if they would all fit now. It is charged as it is
   * {@linkplain #fill filled}, and {@link #stopFilling} must follow.
   */
  public ArrivingMemory startFilling(long byteSize, long alignment) throws Refusal {
    long announced = announcedBytes.get();
    long limit = quota.allocator().limitBytes();
    if (byteSize > limit - announced) {
      throw new Refusal(
          Rule.NO_ROOM,
          "'connection' has no room: "
              + byteSize
              + " bytes wanted, "
              + (limit - announced)
              + " free of "
              + limit);
    }
    claim(byteSize, overdraft -> quota.requireRoom(byteSize, overdraft));
    try {
      ArrivingMemory memory = quota.allocateArriving(byteSize, alignment);
      announcedBytes.addAndGet(byteSize);
      return memory;
    } catch (NoRoomException full) {
      throw Refusal.of(full);
    }
  }

  public void fill(ArrivingMemory memory, long filledBytes) throws Refusal {
    claim(0, overdraft -> memory.chargeUpTo(filledBytes, overdraft));
  }

  public void stopFilling(ArrivingMemory memory) {
    announcedBytes.addAndGet(-memory.byteSize());
  }

  /** Counts a mapping against the limits, until the quota is refunded. */
  public void reserve(long bytes) throws Refusal {
    claim(bytes, overdraft -> quota.reserve(bytes, overdraft));
  }

  /** Notes a change in what the peer's unfinished transfers hold. */
  public void addUnfinished(long bytes) {
    unfinishedBytes.setRelease(unfinishedBytes.getPlain() + bytes);
  }

  /** Tells that the unfinished transfers have been dropped for another connection. */
  public void yielded() {
    quota.trim();
    yieldingBytes.set(0);
  }

  /** Returns storage of which {@code handle} is true, with a copy of {@code source}. It blocks. */
  public Buffer place(BufferHandle handle, Bytes source) {
    Buffer placed = runtime.withHostAllocator(quota.allocator()).materializeUninitialized(handle);
    if (placed instanceof Bytes bytes) { // What is placed on a device this way is empty.
      try (View from = source.read();
          View to = bytes.write()) {
        to.segment().copyFrom(from.segment());
      } catch (RuntimeException | Error failure) {
        placed.close();
        throw failure;
      }
    }
    return placed;
  }

  public Staging staging() {
    return staging;
  }

  /** Returns what this connection may receive on a device that the runtime has a context for. */
  public DeviceQuota quota(DeviceTag device) {
    return deviceQuotas.computeIfAbsent(
        device, ignored -> DeviceQuota.within(context(device), quota.allocator().limitBytes()));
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

  /** Runs {@code attempt}, which is given the overdraft that it may use, making room if need be. */
  private void claim(long bytes, LongConsumer attempt) throws Refusal {
    NoRoomException full = tryWith(attempt, 0);
    if (full != null) {
      full = tryWith(overdraft -> quota.retry(bytes, () -> attempt.accept(overdraft)), 0);
    }
    Allocator own = quota.allocator();
    if (full != null && bytes <= own.limitBytes() - own.reservedBytes()) {
      full = claimFromOthers(bytes, attempt);
    }
    if (full != null) {
      throw Refusal.of(full);
    }
  }

  private @Nullable NoRoomException claimFromOthers(long bytes, LongConsumer attempt) {
    List<ConnectionMemory> others =
        OPEN.stream().filter(other -> other != this && other.total.equals(total)).toList();

    long ownBytes = Math.max(announcedBytes.get(), unfinishedBytes.get()) + bytes;
    long overdraft = 0;
    for (ConnectionMemory other : others) {
      overdraft += other.yieldIfAbove(Math.max(ownBytes, total.limitBytes() / 4));
    }
    return tryWith(attempt, overdraft);
  }

  /** Returns the bytes that this connection is about to give back. */
  private long yieldIfAbove(long leastBytes) {
    long held = unfinishedBytes.get();
    if (held > leastBytes && yieldingBytes.compareAndSet(0, held)) {
      dropUnfinished.run();
    }
    return yieldingBytes.get();
  }

  private static @Nullable NoRoomException tryWith(LongConsumer attempt, long overdraft) {
    try {
      attempt.accept(overdraft);
      return null;
    } catch (NoRoomException full) {
      return full;
    }
  }

  public void end() {
    OPEN.remove(this);
    quota.shutDown();
    staging.end();
  }
}
