package io.hurray4j.codec.internal.handle;

import static io.hurray4j.codec.internal.handle.HandleLayout.ALIGNMENT;
import static io.hurray4j.codec.internal.handle.HandleLayout.DEVICE;
import static io.hurray4j.codec.internal.handle.HandleLayout.MEMORY_CLASS;
import static io.hurray4j.codec.internal.handle.HandleLayout.RESERVED;
import static io.hurray4j.codec.internal.handle.HandleLayout.SYNC_MODE;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.Text;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Validates one buffer handle. Each field has at most one fault. */
public final class HandleRules {
  private static final int[] CHECKED_FIELDS = {
    ALIGNMENT, DEVICE, SYNC_MODE, MEMORY_CLASS, RESERVED
  };

  private static final PerfectIntSet VALID_TAGS = PerfectIntSet.of(validTags());

  private HandleRules() {}

  /** Returns whether {@link #check} would report nothing. */
  public static boolean isValid(long byteSize, long fields) {
    return VALID_TAGS.contains(HandleLayout.tags(fields))
        && isAlignmentValid(byteSize, (int) fields);
  }

  /** Reports every fault of the handle that starts at {@code offset}, in field order. */
  public static void check(long byteSize, long fields, long offset, FindingSink sink) {
    if (!isValid(byteSize, fields)) {
      for (int field : CHECKED_FIELDS) {
        Rule rule = fault(field, byteSize, fields);
        if (rule != null) {
          sink.report(describe(rule, field, fields).shiftedBy(offset));
        }
      }
    }
    sink.onHandle(byteSize, fields, offset);
  }

  /** Returns the first rule broken, or null. Allocates nothing. */
  public static @Nullable Rule firstFault(long byteSize, long fields) {
    int field = firstFaultOffset(byteSize, fields);
    return field < 0 ? null : fault(field, byteSize, fields);
  }

  /** Returns the offset of the first field at fault, or -1. Allocates nothing. */
  public static int firstFaultOffset(long byteSize, long fields) {
    return isValid(byteSize, fields) ? -1 : findFault(byteSize, fields);
  }

  /** Describes a handle at {@code offset} of which only {@code found} bytes exist. */
  public static Finding truncated(int found, long offset) {
    return new Finding(
        Rule.HANDLE_TRUNCATED, offset + found, "a handle needs 16 bytes; found " + found);
  }

  public static Finding badAlignment(long alignment, long offset) {
    return new Finding(
        Rule.ALIGNMENT_NOT_POWER_OF_TWO,
        offset + ALIGNMENT,
        "alignment is "
            + Long.toUnsignedString(alignment)
            + "; it must be a power of two, at most 2147483648");
  }

  private static int findFault(long byteSize, long fields) {
    for (int field : CHECKED_FIELDS) {
      if (fault(field, byteSize, fields) != null) {
        return field;
      }
    }
    return -1;
  }

  private static boolean isAlignmentValid(long byteSize, int alignment) {
    return Integer.bitCount(alignment) == 1
        && ((alignment & (BufferHandle.MIN_ALIGNMENT - 1)) == 0 || byteSize == 0);
  }

  private static @Nullable Rule fault(int field, long byteSize, long fields) {
    int tag = field == ALIGNMENT ? 0 : HandleLayout.byteAt(fields, field);
    DeviceTag device = HandleTags.DEVICES.find(HandleLayout.device(fields));
    return switch (field) {
      case ALIGNMENT -> alignmentFault(byteSize, (int) fields);
      case DEVICE -> HandleTags.DEVICES.fault(tag);
      case SYNC_MODE -> syncModeFault(device, tag);
      case MEMORY_CLASS -> memoryClassFault(device, tag);
      default -> tag == 0 ? null : Rule.RESERVED_BYTE_SET;
    };
  }

  private static @Nullable Rule alignmentFault(long byteSize, int alignment) {
    if (isAlignmentValid(byteSize, alignment)) {
      return null;
    }
    return Integer.bitCount(alignment) == 1
        ? Rule.ALIGNMENT_BELOW_MINIMUM
        : Rule.ALIGNMENT_NOT_POWER_OF_TWO;
  }

  private static @Nullable Rule syncModeFault(@Nullable DeviceTag device, int tag) {
    SyncMode mode = HandleTags.SYNC_MODES.find(tag);
    if (mode == null) {
      return HandleTags.SYNC_MODES.fault(tag);
    }
    return device == DeviceTag.Named.CPU && mode != SyncMode.PRODUCER_SYNCED
        ? Rule.SYNC_MODE_ON_CPU
        : null;
  }

  private static @Nullable Rule memoryClassFault(@Nullable DeviceTag device, int tag) {
    MemoryClass memoryClass = HandleTags.CLASSES.find(tag);
    if (memoryClass == null) {
      return HandleTags.CLASSES.fault(tag);
    }
    return device == null || HandleTags.allows(device, memoryClass)
        ? null
        : Rule.MEMORY_CLASS_NOT_ON_DEVICE;
  }

  private static Finding describe(Rule rule, int field, long fields) {
    long alignment = HandleLayout.alignment(fields);
    int tag = HandleLayout.byteAt(fields, field);
    return switch (rule) {
      case ALIGNMENT_NOT_POWER_OF_TWO -> badAlignment(alignment, 0);
      case ALIGNMENT_BELOW_MINIMUM ->
          new Finding(
              rule, field, "alignment is " + alignment + "; a non-empty buffer needs 64 or more");
      case RESERVED_DEVICE_TAG, INVALID_DEVICE_TAG -> HandleTags.DEVICES.finding(tag, field);
      case RESERVED_SYNC_MODE, INVALID_SYNC_MODE -> HandleTags.SYNC_MODES.finding(tag, field);
      case RESERVED_MEMORY_CLASS, INVALID_MEMORY_CLASS -> HandleTags.CLASSES.finding(tag, field);
      case SYNC_MODE_ON_CPU ->
          new Finding(
              rule,
              field,
              "sync mode is " + SyncMode.fromByte(tag) + "; cpu allows only producer_synced");
      case MEMORY_CLASS_NOT_ON_DEVICE -> {
        DeviceTag device = DeviceTag.fromByte(HandleLayout.device(fields));
        String allowed = device + " allows " + HandleTags.classesOf(device);
        yield new Finding(
            rule, field, "memory class is " + MemoryClass.fromByte(tag) + "; " + allowed);
      }
      default ->
          new Finding(rule, field, "the reserved byte is " + Text.hex(tag) + "; it must be 0");
    };
  }

  /** Returns every valid value of a handle's bytes 12 to 15. */
  private static int[] validTags() {
    int[] valid =
        new int
            [HandleTags.ALL_DEVICES.size()
                * SyncMode.values().length
                * HandleTags.ALL_CLASSES.size()];
    int count = 0;
    for (DeviceTag device : HandleTags.ALL_DEVICES) {
      for (SyncMode mode : SyncMode.values()) {
        for (MemoryClass memoryClass : HandleTags.ALL_CLASSES) {
          long fields =
              HandleLayout.fields(1, device.toByte(), mode.toByte(), memoryClass.toByte());
          if (findFault(0, fields) < 0) {
            valid[count++] = HandleLayout.tags(fields);
          }
        }
      }
    }
    return Arrays.copyOf(valid, count);
  }
}
