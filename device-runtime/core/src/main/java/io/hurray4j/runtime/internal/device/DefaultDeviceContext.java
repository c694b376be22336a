package io.hurray4j.runtime.internal.device;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.DeviceGraph;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.StableSlot;
import io.hurray4j.runtime.internal.segment.Unmapper;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Memory;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link DeviceContext}. A child context, which is a connection's or a store's, has its
 * own memory pool and shares its parent's streams.
 */
public final class DefaultDeviceContext implements DeviceContext {
  // Of every context, since work on any of them can hold this one's memory.
  private static final Set<DefaultDeviceStream> OPEN_STREAMS = ConcurrentHashMap.newKeySet();

  private final Device device;
  private final Driver driver;
  private final @Nullable DefaultDeviceContext parent;
  private final DevicePool pool;
  private final Set<DefaultDeviceContext> children = ConcurrentHashMap.newKeySet();
  private final DefaultDeviceStream stream;
  private final Slots slots;

  private DefaultDeviceContext(
      Device device,
      Driver driver,
      @Nullable DefaultDeviceContext parent,
      Function<DefaultDeviceContext, DevicePool> pool) {
    this.device = device;
    this.driver = driver;
    this.parent = parent;
    this.pool = pool.apply(this);

    this.stream = parent == null ? newStream() : parent.stream;
    this.slots = parent == null ? new Slots(this) : parent.slots;
  }

  public static DefaultDeviceContext open(
      Device device, Driver driver, String name, long limitBytes) {
    return new DefaultDeviceContext(
        device, driver, null, context -> DevicePool.of(context, name, limitBytes));
  }

  /** Returns a context with our streams and a pool of its own, which counts against ours. */
  DefaultDeviceContext newChild(Function<DefaultDeviceContext, DevicePool> childsPool) {
    DefaultDeviceContext child = new DefaultDeviceContext(device, driver, this, childsPool);
    children.add(child);
    return child;
  }

  @Override
  public Device device() {
    return device;
  }

  Driver driver() {
    return driver;
  }

  public DevicePool pool() {
    return pool;
  }

  public static void requireServed(DeviceTag device, List<MemoryClass> served, MemoryClass wanted) {
    if (!served.contains(requireNonNull(wanted))) {
      throw new DeviceUnavailableException(
          "class " + wanted + " is not served on " + device + "; available: " + served);
    }
  }

  void requireServed(MemoryClass memoryClass) {
    requireServed(device.tag(), driver.memoryClasses(), memoryClass);
  }

  List<MemoryClass> classesWithAddresses() {
    return driver.memoryClasses().stream().filter(driver::hasAddresses).toList();
  }

  void requireAddresses(MemoryClass memoryClass) {
    requireServed(memoryClass);
    if (!driver.hasAddresses(memoryClass)) {
      throw new DeviceUnavailableException(
          "class "
              + memoryClass
              + " has no addresses on "
              + device.tag()
              + "; these have: "
              + classesWithAddresses());
    }
  }

  void requireSameDevice(DeviceContext other, String what) {
    if (!other.device().equals(device)) {
      throw new IllegalArgumentException(
          "the " + what + " is on " + other.device() + ", not " + device);
    }
  }

  /** Returns host memory that the device reads directly, or null if there is none or no room. */
  @Nullable DeviceAllocation tryAllocatePinned(long byteSize) {
    // Only under CUDA's unified addressing has pinned memory one address for the host and the
    // device.
    return device.tag().equals(DeviceTag.CUDA)
        ? root().pool.tryAllocate(MemoryClass.HOST_PINNED, byteSize)
        : null;
  }

  /** Finds what room there is: pending frees, and idle memory. */
  void reclaim() {
    synchronize();
    root().trim();
  }

  @Override
  public DefaultDeviceStream stream() {
    return stream;
  }

  @Override
  public DefaultDeviceStream newStream() {
    pool.admitRequest(0, 1);
    DefaultDeviceStream made = new DefaultDeviceStream(this);
    OPEN_STREAMS.add(made);
    return made;
  }

  void forget(DefaultDeviceStream closed) {
    OPEN_STREAMS.remove(closed);
  }

  /** Returns whether both are one context, or its children. */
  boolean isKinOf(DefaultDeviceContext other) {
    return root().equals(other.root());
  }

  DefaultDeviceContext root() {
    return parent == null ? this : parent;
  }

  @Override
  public DeviceBuffer allocate(
      ElementType elementType, long length, MemoryClass memoryClass, long alignment) {
    try (DefaultDeviceBuffer buffer =
        allocateUninitialized(elementType, length, memoryClass, alignment)) {
      buffer.fill(0, buffer.byteSize(), new byte[1]);
      buffer.markPrepared();
      return buffer.share();
    }
  }

  @Override
  public DefaultDeviceBuffer allocateUninitialized(
      ElementType elementType, long length, MemoryClass memoryClass, long alignment) {
    return new DefaultDeviceBuffer(
        pool.allocate(memoryClass, Scalars.byteSize(elementType, length), alignment),
        stream,
        elementType);
  }

  @Override
  public DefaultDeviceBuffer unsafeAdopt(
      long address,
      ElementType elementType,
      long length,
      MemoryClass memoryClass,
      Runnable release) {
    requireNonNull(release);
    requireAddresses(memoryClass);
    long byteSize = Scalars.byteSize(elementType, length);
    pool.admitRequest(byteSize, 1);
    if (address % Scalars.bytesOf(elementType) != 0 || (address == 0 && byteSize > 0)) {
      throw new IllegalArgumentException(
          "0x" + Long.toHexString(address) + " is not the address of a " + elementType);
    }
    Memory memory = byteSize == 0 ? null : driver.wrap(memoryClass, address, byteSize);
    return new DefaultDeviceBuffer(
        DeviceAllocation.foreign(pool, memory, memoryClass, 0, byteSize, release),
        stream,
        elementType);
  }

  @Override
  public StableSlot newSlot() {
    return slots.create();
  }

  @Override
  public StableSlot unsafeSlotAt(long address) {
    return slots.at(address);
  }

  @Override
  public DeviceGraph.Builder newGraph() {
    return new GraphBuilder(slots);
  }

  @Override
  public void synchronize() {
    for (DefaultDeviceStream open : OPEN_STREAMS) {
      try {
        if (isKinOf(open.context())) {
          open.synchronize();
        } else if (open.holdsMemoryOf(this)) {
          open.synchronizeForOther();
        }
      } catch (IllegalStateException closedMeanwhile) {
        // Closing it waited for its work.
      }
    }
  }

  @Override
  public long limitBytes() {
    return pool.limitBytes();
  }

  @Override
  public long reservedBytes() {
    return pool.reservedBytes();
  }

  @Override
  public long liveCount() {
    return pool.liveCount();
  }

  @Override
  public void trim() {
    children.forEach(child -> child.pool.trim());
    pool.trim();
    Unmapper.awaitPending();
  }

  @Override
  public synchronized void close() {
    if (pool.isClosed()) {
      return;
    }
    pool.shutDown();
    // A child closes with its connection or its store, and what it allocated is meant to outlive
    // that.
    if (parent != null) {
      parent.children.remove(this);
      pool.trim();
      return;
    }
    List<DeviceException> failures = new ArrayList<>();
    for (DefaultDeviceStream open : OPEN_STREAMS) {
      if (isKinOf(open.context())) {
        attempt(open::destroy, failures);
      }
    }
    attempt(this::synchronize, failures);
    trim();
    if (!failures.isEmpty()) {
      throw failures.getFirst();
    }
    pool.requireNoLeak();
  }

  private static void attempt(Runnable step, List<DeviceException> failures) {
    try {
      step.run();
    } catch (DeviceException e) {
      failures.add(e);
    }
  }

  @Override
  public String toString() {
    return "DeviceContext[" + device + ", " + pool + "]";
  }
}
