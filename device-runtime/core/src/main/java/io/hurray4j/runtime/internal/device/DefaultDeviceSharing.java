package io.hurray4j.runtime.internal.device;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.internal.segment.DeviceSegment;
import io.hurray4j.runtime.internal.segment.DeviceSegmentPool;
import io.hurray4j.runtime.interop.DeviceSharing;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.interop.SharedRange;
import org.jspecify.annotations.Nullable;

/** Implements {@link DeviceSharing} with a child context whose pool is made of segments. */
public final class DefaultDeviceSharing implements DeviceSharing {
  private final DefaultDeviceContext context;

  public DefaultDeviceSharing(
      DeviceContext parent,
      String whose,
      long limitBytes,
      int maxSegments,
      @Nullable Allocator store) {
    DefaultDeviceContext root = rootOf(parent);
    String name = whose + " " + root.device().tag() + " pool";
    this.context =
        root.newChild(
            child ->
                DevicePool.ofSegments(child, name, limitBytes, root.pool(), maxSegments, store));
  }

  public static @Nullable String whyCannotShare(DeviceContext context) {
    try {
      ((DefaultDeviceContext) context).driver().segments();
      return null;
    } catch (DeviceUnavailableException e) {
      return e.getMessage();
    }
  }

  public static boolean isShareable(BufferHandle handle) {
    return handle.byteSize() > 0 && DeviceSegmentPool.holds(handle.memoryClass());
  }

  public static DefaultDeviceContext rootOf(DeviceContext context) {
    return ((DefaultDeviceContext) context).root();
  }

  public static boolean closesAtOnce(Tensor tensor) {
    return tensor.buffers().stream()
        .allMatch(buffer -> buffer instanceof DefaultDeviceBuffer device && device.closesAtOnce());
  }

  @Override
  public DeviceContext context() {
    return context;
  }

  @Override
  public DeviceBuffer allocateInGroup(BufferHandle handle, long followingBytes) {
    DeviceAllocation allocation =
        context
            .pool()
            .allocate(handle.memoryClass(), handle.byteSize(), handle.alignment(), followingBytes);
    return new DefaultDeviceBuffer(allocation, context.stream(), ElementType.UINT8);
  }

  @Override
  public boolean owns(Segment segment) {
    return segment instanceof DeviceSegment own && own.pool().equals(context.pool().segments());
  }

  @Override
  public boolean owns(DeviceBuffer buffer) {
    SharedRange range = ((DefaultDeviceBuffer) buffer).allocation().peek().range();
    return range != null && owns(range.segment());
  }

  @Override
  public void seal(DeviceBuffer buffer) {
    ((DefaultDeviceBuffer) buffer).seal();
  }
}
