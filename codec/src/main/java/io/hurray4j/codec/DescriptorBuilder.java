package io.hurray4j.codec;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.descriptor.BufferNeeds;
import io.hurray4j.codec.internal.descriptor.DescriptorDecoder;
import io.hurray4j.codec.internal.descriptor.DescriptorEncoder;
import io.hurray4j.codec.internal.descriptor.DescriptorParts;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Builds a {@link TensorDescriptor} and works out the size of each buffer. For one thread at a
 * time. Nothing is checked until {@link #build()}.
 */
public final class DescriptorBuilder {
  private final ElementType elementType;
  private final Shape shape;
  private final Map<Integer, Long> givenSizes = new HashMap<>();
  private Layout layout = Layout.ROW_MAJOR;
  private @Nullable Long byteOffset;
  private @Nullable List<BufferHandle> buffers;
  private DeviceTag device = DeviceTag.CPU;
  private SyncMode syncMode = SyncMode.PRODUCER_SYNCED;
  private MemoryClass memoryClass = MemoryClass.STANDARD;
  private @Nullable Long alignment;
  private @Nullable Quantization quantization;
  private @Nullable Shard shard;
  private @Nullable Statistics statistics;
  private @Nullable MemberRole memberRole;

  DescriptorBuilder(ElementType elementType, Shape shape) {
    this.elementType = requireNonNull(elementType);
    this.shape = requireNonNull(shape);
  }

  /** Sets the layout; by default it is row-major. */
  public DescriptorBuilder layout(Layout layout) {
    this.layout = requireNonNull(layout);
    return this;
  }

  /** Sets where the first element lies; by default 0, or as far in as negative strides need. */
  public DescriptorBuilder byteOffset(long byteOffset) {
    this.byteOffset = byteOffset;
    return this;
  }

  /** Sets where the buffers live; by default in ordinary host memory. */
  public DescriptorBuilder placement(DeviceTag device, SyncMode syncMode, MemoryClass memoryClass) {
    this.device = device;
    this.syncMode = syncMode;
    this.memoryClass = memoryClass;
    return this;
  }

  /** Sets the buffers' alignment; by default 64 on the CPU and 4096 on any other device. */
  public DescriptorBuilder alignment(long alignment) {
    this.alignment = alignment;
    return this;
  }

  /**
   * Sets the size of one buffer. This is needed where the other fields leave it open: under a
   * dynamic shape or a private layout, for a block table, and for the coordinates of each CSF level
   * above the leaves.
   */
  public DescriptorBuilder bufferSize(int index, long byteSize) {
    givenSizes.put(Objects.checkIndex(index, BufferTable.MAX_HANDLES), byteSize);
    return this;
  }

  /** Sets the handles outright, in place of any placement, alignment and sizes. */
  public DescriptorBuilder buffers(List<BufferHandle> buffers) {
    this.buffers = new BufferTable(buffers).handles();
    return this;
  }

  /** Adds a quantization section. */
  public DescriptorBuilder quantization(Quantization quantization) {
    this.quantization = quantization;
    return this;
  }

  /** Adds a shard section. */
  public DescriptorBuilder shard(Shard shard) {
    this.shard = shard;
    return this;
  }

  /** Adds a statistics section. */
  public DescriptorBuilder statistics(Statistics statistics) {
    this.statistics = statistics;
    return this;
  }

  /** Adds the section that members of an overlay carry. */
  public DescriptorBuilder memberRole(MemberRole memberRole) {
    this.memberRole = memberRole;
    return this;
  }

  /**
   * Returns the descriptor.
   *
   * @throws FormatException if it would break a rule
   * @throws IllegalStateException if a {@link #bufferSize} is needed and was not given
   */
  public TensorDescriptor build() {
    DescriptorParts parts = parts(byteOffset == null ? 0 : byteOffset, List.of());
    // The sizes can only be worked out from fields that are sound, so those are checked first.
    DescriptorDecoder.checkAllButBuffers(DescriptorEncoder.encode(parts));
    long offset = byteOffset == null ? BufferNeeds.leadingBytes(parts) : byteOffset;
    List<BufferHandle> handles = buffers == null ? handlesFor(parts(offset, List.of())) : buffers;
    return DescriptorDecoder.decodeOwn(DescriptorEncoder.encode(parts(offset, handles)));
  }

  private DescriptorParts parts(long offset, List<BufferHandle> handles) {
    return new DescriptorParts(
        elementType, shape, offset, layout, handles, quantization, shard, statistics, memberRole);
  }

  private List<BufferHandle> handlesFor(DescriptorParts parts) {
    long byDefault =
        device.equals(DeviceTag.CPU) ? BufferHandle.MIN_ALIGNMENT : BufferHandle.PAGE_ALIGNMENT;
    long aligned = alignment == null ? byDefault : alignment;
    return Arrays.stream(BufferNeeds.sizes(parts, givenSizes))
        .mapToObj(size -> BufferHandle.of(size, aligned, device, syncMode, memoryClass))
        .toList();
  }
}
