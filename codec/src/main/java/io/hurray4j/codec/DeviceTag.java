package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.handle.HandleTags;
import java.util.Locale;

/** The memory space that a buffer lives in: byte 12 of its handle. Immutable, equal by value. */
public sealed interface DeviceTag {
  DeviceTag CPU = Named.CPU;
  DeviceTag CUDA = Named.CUDA;
  DeviceTag ROCM = Named.ROCM;
  DeviceTag METAL = Named.METAL;
  DeviceTag VULKAN = Named.VULKAN;
  DeviceTag WEBGPU = Named.WEBGPU;
  DeviceTag HEXAGON = Named.HEXAGON;
  DeviceTag LEVEL_ZERO = Named.LEVEL_ZERO;
  DeviceTag OPENCL = Named.OPENCL;

  /**
   * Returns the device for a wire byte, signed or unsigned. Allocates nothing.
   *
   * @throws FormatException if the byte is reserved (0x09 to 0xEF) or invalid (0xFF)
   */
  static DeviceTag fromByte(int tag) {
    return HandleTags.DEVICES.require(tag);
  }

  /** Returns the wire byte, from 0 to 255. */
  int toByte();

  /** Returns whether the tag means something only by agreement between the two sides. */
  boolean isPrivate();

  /** The devices that the specification names. */
  enum Named implements DeviceTag {
    CPU(0x00),
    CUDA(0x01),
    ROCM(0x02),
    METAL(0x03),
    VULKAN(0x04),
    WEBGPU(0x05),
    HEXAGON(0x06),
    LEVEL_ZERO(0x07),
    OPENCL(0x08);

    private final int tag;

    Named(int tag) {
      this.tag = tag;
    }

    @Override
    public int toByte() {
      return tag;
    }

    @Override
    public boolean isPrivate() {
      return false;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A device from the private range, 0xF0 to 0xFE. */
  record Private(int toByte) implements DeviceTag {
    public Private {
      TagSpace.requirePrivate(toByte);
    }

    @Override
    public boolean isPrivate() {
      return true;
    }

    @Override
    public String toString() {
      return TagSpace.privateName(toByte);
    }
  }
}
