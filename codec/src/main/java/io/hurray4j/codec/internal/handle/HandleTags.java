package io.hurray4j.codec.internal.handle;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.internal.bytes.TagSpace;
import java.util.List;
import java.util.stream.Collectors;

/** The three tag bytes of a handle, and which memory classes each device has. */
public final class HandleTags {
  static final List<DeviceTag> ALL_DEVICES =
      TagSpace.<DeviceTag>withPrivateRange(DeviceTag.Named.values(), DeviceTag.Private::new);
  static final List<MemoryClass> ALL_CLASSES =
      TagSpace.<MemoryClass>withPrivateRange(MemoryClass.Named.values(), MemoryClass.Private::new);

  public static final TagSpace<DeviceTag> DEVICES =
      new TagSpace<>(
          "device tag",
          Rule.RESERVED_DEVICE_TAG,
          Rule.INVALID_DEVICE_TAG,
          "0x00 to 0x08 and, by agreement, 0xF0 to 0xFE",
          ALL_DEVICES,
          DeviceTag::toByte);

  public static final TagSpace<SyncMode> SYNC_MODES =
      new TagSpace<>(
          "sync mode",
          Rule.RESERVED_SYNC_MODE,
          Rule.INVALID_SYNC_MODE,
          "0x00 to 0x02",
          List.of(SyncMode.values()),
          SyncMode::toByte);

  public static final TagSpace<MemoryClass> CLASSES =
      new TagSpace<>(
          "memory class",
          Rule.RESERVED_MEMORY_CLASS,
          Rule.INVALID_MEMORY_CLASS,
          "0x00 to 0x03 and, on a private device, 0xF0 to 0xFE",
          ALL_CLASSES,
          MemoryClass::toByte);

  private HandleTags() {}

  /** The table of buffer-protocol.md, Per-Device Validity. */
  static boolean allows(DeviceTag device, MemoryClass memoryClass) {
    if (memoryClass == MemoryClass.Named.STANDARD) {
      return true;
    }
    if (!(device instanceof DeviceTag.Named named)) {
      return memoryClass.isPrivate();
    }
    return !memoryClass.isPrivate()
        && switch (named) {
          case CUDA, ROCM, VULKAN, LEVEL_ZERO -> true;
          case CPU, METAL, HEXAGON, OPENCL -> memoryClass != MemoryClass.Named.PEER;
          case WEBGPU -> false;
        };
  }

  /** Lists the classes of {@code device} for a message. */
  static String classesOf(DeviceTag device) {
    if (device.isPrivate()) {
      return "standard and the private classes";
    }
    return ALL_CLASSES.stream()
        .filter(memoryClass -> allows(device, memoryClass))
        .map(MemoryClass::toString)
        .collect(Collectors.joining(", "));
  }
}
