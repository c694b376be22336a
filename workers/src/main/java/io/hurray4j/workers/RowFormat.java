package io.hurray4j.workers;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.Tensor;
import org.jspecify.annotations.Nullable;

/**
 * What one row of a tensor is. Tensors with equal formats can be joined along their first
 * dimension.
 *
 * @param row the shape of a tensor of one row
 * @param device where the rows are, or null for host memory
 */
record RowFormat(Tensor.Kind kind, ElementType type, Shape row, @Nullable DeviceTag device) {
  /** Returns the format, or null if the tensor's rows do not simply lie one after another. */
  static @Nullable RowFormat of(Tensor tensor) {
    Tensor.Kind kind = tensor.kind();
    if (kind != Tensor.Kind.NUMBERS) {
      return new RowFormat(kind, ElementType.UINT8, Shape.of(1), null);
    }
    TensorDescriptor descriptor = tensor.descriptor();
    ElementType type = descriptor.elementType();
    if (!descriptor.layout().equals(Layout.ROW_MAJOR)
        || descriptor.shape().rank() == 0
        || descriptor.shape().isDynamic()
        || descriptor.quantization().isPresent()
        || descriptor.shard().isPresent()
        || !(type instanceof ElementType.Named)) {
      return null;
    }
    boolean onDevice = tensor.buffers().getFirst() instanceof DeviceBuffer;
    if (onDevice && (type.bitWidth() < 8 || descriptor.byteOffset() % (type.bitWidth() / 8) != 0)) {
      return null;
    }
    long[] sizes = descriptor.shape().toArray();
    sizes[0] = 1;
    DeviceTag device = onDevice ? descriptor.buffers().getFirst().deviceTag() : null;
    return new RowFormat(kind, type, Shape.of(sizes), device);
  }

  Shape shape(long rows) {
    long[] sizes = row.toArray();
    sizes[0] = rows;
    return Shape.of(sizes);
  }

  long elements(long rows) {
    long elements = rows;
    for (int axis = 1; axis < row.rank(); axis++) {
      elements *= row.size(axis);
    }
    return elements;
  }

  long bits(long rows) {
    return elements(rows) * type.bitWidth();
  }

  long bytes(long rows) {
    return Math.ceilDiv(bits(rows), Byte.SIZE);
  }

  /** Returns whether the rows are numbers in host memory. */
  boolean isHostNumbers() {
    return kind == Tensor.Kind.NUMBERS && device == null;
  }
}
