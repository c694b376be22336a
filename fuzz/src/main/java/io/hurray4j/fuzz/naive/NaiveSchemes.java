package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Refused.require;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Quantization;
import java.util.OptionalInt;

/** The fields of each quantization scheme, and the rules that tie them to the tensor. */
final class NaiveSchemes {
  private NaiveSchemes() {}

  static Quantization read(In in, int type, long[] shape, Layout layout, Context context) {
    int tag = in.u8();
    int version = in.u8();
    int flags = (int) in.unsigned(2);
    if (context.isPrivate(tag)) {
      return new Quantization.Private(
          tag, version, flags, OpaqueBytes.copyOf(in.take(in.remaining())));
    }
    require(tag >= 1 && tag <= 5 && version == 1, "the scheme and its version are assigned");
    require(flags <= (tag == 2 || tag == 3 ? 1 : 0), "reserved flags are 0");
    require(NaiveTypes.storedBy(tag).contains(type), "the scheme stores the type");
    if (tag == 1) {
      return perTensor(in, NaiveTypes.named(type));
    }

    long axis = in.u32();
    require(axis < shape.length && shape[(int) axis] != Numbers.DYNAMIC, "the axis is known");
    long block = tag == 2 ? 0 : blockSize(in, tag, shape[(int) axis]);
    if (layout instanceof Layout.BlockPaged paged) {
      require(tag != 2 || axis != 0, "channels do not run along the pages");
      require(tag != 3 || (axis == 0 && block == paged.pageSize()), "blocks follow the pages");
    }
    int scales = bufferIndex(in.u32());
    return switch (tag) {
      case 4 -> new Quantization.Nf4((int) axis, block, scales);
      case 5 -> new Quantization.Mxfp((int) axis, block, scales);
      default -> affine(in, (int) axis, block, scales, flags == 1);
    };
  }

  private static Quantization perTensor(In in, ElementType type) {
    float scale = Float.intBitsToFloat((int) in.u32());
    int zeroPoint = (int) in.u32();
    in.zeros(4);
    require(scale != 0 && Float.isFinite(scale), "the scale is usable");
    require(NaiveTypes.holds(type, zeroPoint), "the type holds the zero point");
    return new Quantization.PerTensor(scale, zeroPoint);
  }

  private static long blockSize(In in, int tag, long size) {
    long block = in.u32();
    require(Numbers.isPowerOfTwo(block), "a block is a power of two");
    if (tag == 5) {
      require(block >= 16 && block <= 2048, "a microscaled block is 16 to 2048");
      require(size != 0 && Long.remainderUnsigned(size, block) == 0, "the blocks are whole");
    } else {
      require(block >= (tag == 4 ? 8 : 2), "the block is long enough");
      require(size == 0 || !Numbers.below(size, block), "the block fits the axis");
    }
    return block;
  }

  private static Quantization affine(In in, int axis, long block, int scales, boolean symmetric) {
    long index = in.u32();
    require(!symmetric || index == Numbers.NONE, "a symmetric scheme has no zero points");
    OptionalInt zeroPoints = symmetric ? OptionalInt.empty() : OptionalInt.of(bufferIndex(index));
    int scaleType = in.u8();
    in.zeros(3);
    require(scaleType <= 3 && scaleType >= (block == 0 ? 3 : 1), "the scale type is a listed one");
    return block == 0
        ? new Quantization.PerChannel(axis, scales, zeroPoints)
        : new Quantization.PerBlock(axis, block, NaiveTypes.named(scaleType), scales, zeroPoints);
  }

  private static int bufferIndex(long index) {
    require(index < 255, "a table can have that buffer");
    return (int) index;
  }
}
