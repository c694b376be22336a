package app;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;

/** Fills a buffer on an OpenCL device, and prints the low byte of one element. */
public final class OnOpenCl {
  public static void main(String[] args) {
    try (DeviceContext context = Device.first(DeviceTag.OPENCL).open();
        DeviceBuffer buffer = context.allocate(ElementType.INT32, 4)) {
      buffer.fill(7);
      System.out.println(buffer.get(1)[0]);
    }
  }
}
