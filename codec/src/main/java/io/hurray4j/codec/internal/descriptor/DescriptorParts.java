package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MemberRole;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.Statistics;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields of a descriptor, which may not have been validated yet. A null section is absent. */
public record DescriptorParts(
    ElementType elementType,
    Shape shape,
    long byteOffset,
    Layout layout,
    List<BufferHandle> buffers,
    @Nullable Quantization quantization,
    @Nullable Shard shard,
    @Nullable Statistics statistics,
    @Nullable MemberRole memberRole) {}
