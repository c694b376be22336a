package io.hurray4j.runtime;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.internal.cpu.CpuDriver;
import io.hurray4j.runtime.internal.device.DefaultDeviceContext;
import io.hurray4j.runtime.internal.device.UnifiedStorage;
import io.hurray4j.runtime.internal.host.AbstractAllocator;
import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.PinnedStorage;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns handles into storage. A buffer is placed where its handle says, or refused: never quietly
 * on another device or in another class. Immutable, and usable from any thread.
 *
 * <p>A {@code cpu} handle becomes {@link Bytes}, and any other a {@link DeviceBuffer} of {@code
 * uint8}. The CPU's {@code unified} class is the managed memory of the first context that has any.
 */
public final class DeviceRuntime {
  private final AbstractAllocator host;
  private final Map<DeviceTag, DefaultDeviceContext> contexts;
  private final @Nullable DefaultDeviceContext managed;
  private final List<MemoryClass> cpuClasses;

  private DeviceRuntime(AbstractAllocator host, Map<DeviceTag, DefaultDeviceContext> contexts) {
    this.host = host;
    this.contexts = contexts;
    this.managed =
        contexts.values().stream()
            .filter(context -> context.device().memoryClasses().contains(MemoryClass.UNIFIED))
            .findFirst()
            .orElse(null);
    this.cpuClasses =
        managed == null
            ? CpuDriver.CLASSES
            : Stream.concat(CpuDriver.CLASSES.stream(), Stream.of(MemoryClass.UNIFIED)).toList();
  }

  /**
   * Returns a runtime for the CPU, whose memory comes from {@code allocator}. The caller closes
   * that.
   */
  public static DeviceRuntime on(Allocator allocator) {
    return new DeviceRuntime((AbstractAllocator) requireNonNull(allocator), Map.of());
  }

  /**
   * Returns this runtime with the tag of {@code context} served from it. The caller closes that.
   *
   * @throws IllegalArgumentException for a context of the CPU, which the allocator serves
   */
  public DeviceRuntime with(DeviceContext context) {
    if (context.device().tag().equals(DeviceTag.CPU)) {
      throw new IllegalArgumentException("the cpu is served by the host allocator");
    }
    Map<DeviceTag, DefaultDeviceContext> more = new LinkedHashMap<>(contexts);
    more.put(context.device().tag(), (DefaultDeviceContext) context);
    return new DeviceRuntime(host, more);
  }

  /** Returns this runtime with its host memory from {@code allocator}. */
  public DeviceRuntime withHostAllocator(Allocator allocator) {
    return new DeviceRuntime((AbstractAllocator) requireNonNull(allocator), contexts);
  }

  /** Returns where host memory comes from. */
  public Allocator hostAllocator() {
    return host;
  }

  /** Returns the context that serves {@code device}, if one does. */
  public Optional<DeviceContext> context(DeviceTag device) {
    return Optional.ofNullable(contexts.get(device));
  }

  /** Returns the devices that are served. */
  public List<DeviceTag> deviceTags() {
    return Stream.concat(Stream.of(DeviceTag.CPU), contexts.keySet().stream()).toList();
  }

  /** Returns the classes that are served on {@code device}: none, if it is not. */
  public List<MemoryClass> memoryClasses(DeviceTag device) {
    if (device.equals(DeviceTag.CPU)) {
      return cpuClasses;
    }
    DefaultDeviceContext context = contexts.get(device);
    return context == null ? List.of() : context.device().memoryClasses();
  }

  /**
   * Checks that a handle's device, class and alignment can be provided. Allocates no storage.
   *
   * @throws DeviceUnavailableException if not
   */
  public void requireServed(BufferHandle handle) {
    DeviceTag device = handle.deviceTag();
    List<MemoryClass> classes = memoryClasses(device);
    if (classes.isEmpty()) {
      throw new DeviceUnavailableException(
          "device " + device + " is not served here; available: " + deviceTags());
    }
    DefaultDeviceContext.requireServed(device, classes, handle.memoryClass());
    if (handle.byteSize() != 0 && handle.alignment() > Allocator.MAX_ALIGNMENT) {
      throw new DeviceUnavailableException(
          "alignment is " + handle.alignment() + "; the most served is " + Allocator.MAX_ALIGNMENT);
    }
  }

  /**
   * Returns zeroed storage of which {@code handle} is true. The caller closes it. On a device the
   * zeroing is enqueued, and waited for if the handle says {@code producer_synced}.
   *
   * @throws DeviceUnavailableException as {@link #requireServed} does
   * @throws NoRoomException if it does not fit
   */
  public Buffer materialize(BufferHandle handle) {
    Buffer buffer = allocate(handle, true);
    try {
      if (buffer instanceof DeviceBuffer device && handle.syncMode() == SyncMode.PRODUCER_SYNCED) {
        device.stream().synchronize();
      }
      return buffer;
    } catch (RuntimeException | Error failure) {
      buffer.close();
      throw failure;
    }
  }

  /** Returns storage for a caller who will write all of it: it holds whatever it held before. */
  public Buffer materializeUninitialized(BufferHandle handle) {
    return allocate(handle, false);
  }

  /** Returns a tensor of zeroed buffers, each made as {@link #materialize(BufferHandle)} does. */
  public Tensor materialize(TensorDescriptor descriptor) {
    return Tensor.assemble(descriptor, i -> materialize(descriptor.buffers().get(i)));
  }

  private Buffer allocate(BufferHandle handle, boolean zeroed) {
    requireServed(handle);
    long size = handle.byteSize();
    long alignment = Math.min(handle.alignment(), Allocator.MAX_ALIGNMENT);
    MemoryClass memoryClass = handle.memoryClass();
    DefaultDeviceContext context = contexts.get(handle.deviceTag());
    if (size < 0) {
      throw (context == null ? host : context.pool()).noRoom(size);
    }
    if (context != null) {
      return zeroed
          ? context.allocate(ElementType.UINT8, size, memoryClass, alignment)
          : context.allocateUninitialized(ElementType.UINT8, size, memoryClass, alignment);
    }
    if (memoryClass.equals(MemoryClass.HOST_PINNED)) {
      return new DefaultBytes(PinnedStorage.allocate(host, size, alignment));
    }
    if (memoryClass.equals(MemoryClass.UNIFIED)) {
      return new DefaultBytes(
          UnifiedStorage.allocate(host, requireNonNull(managed), size, alignment));
    }
    return zeroed ? host.allocate(size, alignment) : host.allocateUninitialized(size, alignment);
  }
}
