package io.hurray4j.codec.internal.descriptor;

import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.FLAGS;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_EXTENSION_TYPE;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_MEMBER_ROLE;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_QUANTIZATION;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_SHARD;
import static io.hurray4j.codec.internal.descriptor.DescriptorHeader.HAS_STATISTICS;
import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MemberRole;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.Statistics;
import io.hurray4j.codec.internal.bytes.Cursor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.codec.internal.handle.TableDecoder;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads one descriptor and reports every rule that its own bytes break. It goes on after a fault
 * wherever the next field can still be found, and skips a check whose inputs were at fault.
 *
 * <pre>
 * header | shape | byte offset | layout | buffer table
 *        | quantization | shard | statistics | extension type | member role
 * </pre>
 */
public final class DescriptorDecoder {
  private static final int SHORT_BYTES = 256;
  private static final TagSpace<ElementType.Named> TYPES =
      new TagSpace<>(
          "type tag",
          Rule.RESERVED_TYPE_TAG,
          Rule.INVALID_TYPE_TAG,
          "0x01-0x04, 0x10-0x17, 0x20, 0x40-0x46, 0x48-0x4B, 0x50, 0x51 and, by agreement,"
              + " 0xF0-0xFE",
          List.of(ElementType.Named.values()),
          ElementType::toByte);

  /** A descriptor, or null with what could still be learned of one that has an error. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Outcome(@Nullable DecodedDescriptor descriptor, byte[] bytes, int tableAt) {
    public boolean isHead() {
      return bytes[DescriptorHeader.LAYOUT] == LayoutTags.COMPOSITE;
    }

    /** Returns the size that each handle declares, or null if the table was not reached. */
    public long @Nullable [] bufferSizes() {
      if (tableAt < 0) {
        return null;
      }
      long[] sizes = new long[Byte.toUnsignedInt(bytes[tableAt])];
      Arrays.setAll(sizes, i -> LittleEndian.getLong(bytes, tableAt + TableDecoder.length(i)));
      return sizes;
    }
  }

  private final byte[] bytes;
  private final Cursor in;
  private final boolean checkBuffers;
  private long flags;
  private int tableAt = -1;

  private DescriptorDecoder(byte[] bytes, FindingSink sink, boolean checkBuffers) {
    this.bytes = bytes;
    this.in = new Cursor(bytes, "the descriptor", Rule.DESCRIPTOR_LENGTH_TOO_SMALL, sink);
    this.checkBuffers = checkBuffers;
  }

  /** Returns the descriptor at {@code index}, or null if it reported an error. */
  public static @Nullable DecodedDescriptor decode(
      ByteBuffer source, int index, Limits limits, FindingSink sink) {
    int available = LittleEndian.remaining(index, source.limit());
    // A short source is most often just the descriptor, and is then copied only once.
    byte[] prefix = new byte[available <= SHORT_BYTES ? available : DescriptorHeader.PREFIX_BYTES];
    source.get(index, prefix);
    int length = DescriptorHeader.length(prefix, limits, sink);
    if (length < 0) {
      return null;
    }
    if (length > available) {
      sink.report(DescriptorHeader.truncated(Integer.toString(length), available));
      return null;
    }
    byte[] bytes = prefix;
    if (length != prefix.length) {
      bytes = new byte[length];
      source.get(index, bytes);
    }
    return decodeWhole(bytes, sink).descriptor();
  }

  /** As {@link #decode}, for an array that is ours to keep and whose prefix is sound. */
  public static Outcome decodeWhole(byte[] bytes, FindingSink sink) {
    Outcome plain = DescriptorFastPath.decode(bytes, sink);
    return plain != null ? plain : decodeInFull(bytes, sink);
  }

  static Outcome decodeInFull(byte[] bytes, FindingSink sink) {
    DescriptorDecoder decoder = new DescriptorDecoder(bytes, sink, true);
    return new Outcome(decoder.run(), bytes, decoder.tableAt);
  }

  /** Checks and keeps bytes that we encoded. */
  public static DecodedDescriptor decodeOwn(byte[] bytes) {
    return requireNonNull(decodeWhole(bytes, FindingSink.THROWING).descriptor());
  }

  /** Throws for the first fault that does not involve the buffer table. */
  public static void checkAllButBuffers(byte[] bytes) {
    new DescriptorDecoder(bytes, FindingSink.THROWING, false).run();
  }

  static @Nullable ElementType findType(int tag) {
    return TYPES.find(tag);
  }

  private @Nullable DecodedDescriptor run() {
    try {
      return read();
    } catch (Cursor.Stop reported) {
      return null;
    }
  }

  private @Nullable DecodedDescriptor read() {
    in.skip(DescriptorHeader.PREFIX_BYTES);
    flags = in.u32();
    in.checkFlags("flags", flags, DescriptorHeader.KNOWN_FLAGS, FLAGS);
    int typeTag = in.u8();
    ElementType type = checkTypeTag(typeTag);
    int layoutTag = in.u8();
    boolean layoutKnown = LayoutTags.check(layoutTag, DescriptorHeader.LAYOUT, in.sink());
    long rank = in.u32();
    if (rank > Shape.MAX_RANK) {
      throw in.stop(DescriptorHeader.rankTooLarge(rank));
    }
    if (!layoutKnown) {
      return null; // Its fields have no length, so nothing after them can be found.
    }
    Shape shape = Shape.of(in.u64s((int) rank));
    int byteOffsetAt = in.position();
    long byteOffset = in.u64();
    Layout layout = LayoutDecoder.read(in, layoutTag, shape);
    checkSectionsAllowed(layoutTag);

    int countAt = in.position();
    in.skip((long) in.u8() * BufferHandle.BYTES);
    tableAt = countAt;
    TableDecoder.check(bytes, tableAt, in.sink());

    int quantizationAt = in.position() + Integer.BYTES;
    Quantization quantization =
        has(HAS_QUANTIZATION) ? QuantizationCodec.read(in, typeTag, shape, layout) : null;
    Shard shard = has(HAS_SHARD) ? SectionCodec.readShard(in, shape) : null;
    Statistics statistics = has(HAS_STATISTICS) ? StatisticsCodec.read(in, shape, layout) : null;
    if (has(HAS_EXTENSION_TYPE)) {
      ElementType extension = SectionCodec.readExtensionType(in, typeTag);
      type = type == null ? extension : type;
    }
    MemberRole role = has(HAS_MEMBER_ROLE) ? SectionCodec.readMemberRole(in) : null;
    checkSpareBytes();

    if (type == null || layout == null) {
      return null;
    }
    List<BufferHandle> handles =
        in.errors() == 0 ? TableDecoder.handles(bytes, tableAt) : List.of();
    DescriptorParts parts =
        new DescriptorParts(
            type, shape, byteOffset, layout, handles, quantization, shard, statistics, role);
    if (checkBuffers) {
      new BufferRules(parts, bytes, byteOffsetAt, tableAt, quantizationAt, in.sink())
          .check(has(HAS_QUANTIZATION));
    }
    return in.errors() == 0 ? new DecodedDescriptor(bytes, tableAt, parts) : null;
  }

  private boolean has(int flag) {
    return (flags & flag) != 0;
  }

  /** Returns the named type, or null for a private or unassigned tag. */
  private @Nullable ElementType checkTypeTag(int tag) {
    boolean isPrivate = TagSpace.isPrivate(tag);
    ElementType type = TYPES.find(tag);
    if (isPrivate) {
      in.sink().onPrivateTag("element type " + TagSpace.privateName(tag), DescriptorHeader.TYPE);
    } else if (type == null) {
      in.sink().report(TYPES.finding(tag, DescriptorHeader.TYPE));
    }
    if (isPrivate != has(HAS_EXTENSION_TYPE)) {
      String has = isPrivate ? " has no" : " has an";
      in.report(
          Rule.EXTENSION_FLAG_MISMATCH,
          FLAGS,
          "type " + Text.hex(tag) + has + " extension section; just the private types carry one");
    }
    return type;
  }

  private void checkSectionsAllowed(int layoutTag) {
    if (layoutTag == LayoutTags.COMPOSITE) {
      forbid(HAS_QUANTIZATION, "quantization", layoutTag);
      forbid(HAS_MEMBER_ROLE, "member", layoutTag);
    } else if (layoutTag == LayoutTags.CSF || layoutTag == LayoutTags.BLOCK_PAGED) {
      forbid(HAS_SHARD, "shard", layoutTag);
    }
  }

  private void forbid(int flag, String section, int layoutTag) {
    if (has(flag)) {
      in.report(
          Rule.SECTION_NOT_ON_LAYOUT,
          FLAGS,
          "found a " + section + " section; " + LayoutTags.name(layoutTag) + " allows none");
    }
  }

  // A newer minor version may append fields, which we skip.
  private void checkSpareBytes() {
    boolean sectionsKnown = (flags & ~DescriptorHeader.KNOWN_FLAGS) == 0;
    if (in.remaining() > 0 && bytes[DescriptorHeader.MINOR_VERSION] == 0 && sectionsKnown) {
      in.report(
          Rule.DESCRIPTOR_SPARE_BYTES,
          in.position(),
          "descriptor_length is " + bytes.length + "; the fields need " + in.position());
    }
  }
}
