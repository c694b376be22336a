package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.descriptor.QuantizationCodec;
import java.util.OptionalInt;

/**
 * How stored values map to real ones. Immutable, equal by value, and checked when it becomes part
 * of a {@link TensorDescriptor}. Buffers are named by their index in the descriptor's table; a
 * scheme with no zero-point buffer is symmetric.
 */
public sealed interface Quantization {
  /** Returns the scheme tag, from 1 to 254. */
  int toByte();

  /** One scale and one zero point for the whole tensor. */
  record PerTensor(float scale, int zeroPoint) implements Quantization {
    @Override
    public int toByte() {
      return QuantizationCodec.PER_TENSOR;
    }
  }

  /** A scheme whose parameters vary along an axis, and sit in buffers of their own. */
  sealed interface AlongAxis extends Quantization {
    /** Returns the dimension along which the parameters vary. */
    int axis();

    /** Returns the type of one scale. */
    ElementType scaleType();

    /** Returns the index of the buffer of scales. */
    int scaleBuffer();

    /** Returns the index of the buffer of {@code int32} zero points, if there is one. */
    default OptionalInt zeroPointBuffer() {
      return OptionalInt.empty();
    }
  }

  /** A scheme with parameters for each run of elements along its axis. */
  sealed interface Blocked extends AlongAxis {
    /** Returns the elements in one block. */
    long blockSize();
  }

  /** A {@code float32} scale, and perhaps a zero point, for each index along an axis. */
  record PerChannel(int axis, int scaleBuffer, OptionalInt zeroPointBuffer) implements AlongAxis {
    @Override
    public ElementType scaleType() {
      return ElementType.FLOAT32;
    }

    @Override
    public int toByte() {
      return QuantizationCodec.PER_CHANNEL;
    }
  }

  /** A scale, and perhaps a zero point, for each block. */
  record PerBlock(
      int axis, long blockSize, ElementType scaleType, int scaleBuffer, OptionalInt zeroPointBuffer)
      implements Blocked {
    @Override
    public int toByte() {
      return QuantizationCodec.PER_BLOCK;
    }
  }

  /** Four-bit codes into a fixed table, with a {@code float32} scale for each block. */
  record Nf4(int axis, long blockSize, int scaleBuffer) implements Blocked {
    @Override
    public ElementType scaleType() {
      return ElementType.FLOAT32;
    }

    @Override
    public int toByte() {
      return QuantizationCodec.NF4;
    }
  }

  /** Microscaling: a power-of-two scale for each block. */
  record Mxfp(int axis, long blockSize, int scaleBuffer) implements Blocked {
    @Override
    public ElementType scaleType() {
      return ElementType.Named.FLOAT8_E8M0;
    }

    @Override
    public int toByte() {
      return QuantizationCodec.MXFP;
    }
  }

  /** A private scheme, tag 0xF0 to 0xFE, with whatever follows its four-byte header. */
  record Private(int toByte, int version, int flags, OpaqueBytes data) implements Quantization {
    public Private {
      TagSpace.requirePrivate(toByte);
    }
  }
}
