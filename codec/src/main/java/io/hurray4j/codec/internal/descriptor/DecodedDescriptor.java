package io.hurray4j.codec.internal.descriptor;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MemberRole;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.Statistics;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.handle.TableDecoder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@code TensorDescriptor}. It keeps the validated bytes, so sending it encodes nothing.
 */
public final class DecodedDescriptor implements TensorDescriptor {
  private final byte[] wire;
  private final int tableOffset;
  private final DescriptorParts parts;

  DecodedDescriptor(byte[] wire, int tableOffset, DescriptorParts parts) {
    this.wire = wire;
    this.tableOffset = tableOffset;
    this.parts = parts;
  }

  /** Returns where handle {@code index} starts within the descriptor. */
  public int handleOffset(int index) {
    return tableOffset + TableDecoder.length(index);
  }

  public DescriptorParts parts() {
    return parts;
  }

  @Override
  public byte[] encode() {
    return wire.clone();
  }

  @Override
  public int encodedLength() {
    return wire.length;
  }

  @Override
  public int minorVersion() {
    return Byte.toUnsignedInt(wire[DescriptorHeader.MINOR_VERSION]);
  }

  @Override
  public ElementType elementType() {
    return parts.elementType();
  }

  @Override
  public Shape shape() {
    return parts.shape();
  }

  @Override
  public long byteOffset() {
    return parts.byteOffset();
  }

  @Override
  public Layout layout() {
    return parts.layout();
  }

  @Override
  public List<BufferHandle> buffers() {
    return parts.buffers();
  }

  @Override
  public Optional<Quantization> quantization() {
    return Optional.ofNullable(parts.quantization());
  }

  @Override
  public Optional<Shard> shard() {
    return Optional.ofNullable(parts.shard());
  }

  @Override
  public Optional<Statistics> statistics() {
    return Optional.ofNullable(parts.statistics());
  }

  @Override
  public Optional<MemberRole> memberRole() {
    return Optional.ofNullable(parts.memberRole());
  }

  @Override
  public TensorDescriptor withBuffers(UnaryOperator<BufferHandle> replacement) {
    byte[] changed = wire.clone();
    for (int i = 0; i < buffers().size(); i++) {
      replacement.apply(buffers().get(i)).encode(changed, handleOffset(i));
    }
    return Arrays.equals(changed, wire) ? this : DescriptorDecoder.decodeOwn(changed);
  }

  @Override
  public DescriptorBuilder toBuilder() {
    DescriptorBuilder builder =
        TensorDescriptor.builder(elementType(), shape())
            .layout(layout())
            .byteOffset(byteOffset())
            .buffers(buffers());
    quantization().ifPresent(builder::quantization);
    shard().ifPresent(builder::shard);
    statistics().ifPresent(builder::statistics);
    memberRole().ifPresent(builder::memberRole);
    return builder;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DecodedDescriptor that && Arrays.equals(wire, that.wire);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(wire);
  }

  @Override
  public String toString() {
    String text = elementType() + " " + shape() + " " + LayoutTags.name(layout().toByte());
    Quantization quantization = parts.quantization();
    return quantization == null
        ? text
        : text + ", " + QuantizationCodec.name(quantization.toByte());
  }
}
