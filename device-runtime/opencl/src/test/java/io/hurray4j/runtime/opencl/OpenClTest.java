package io.hurray4j.runtime.opencl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.contract.BackendContract;
import io.hurray4j.runtime.contract.BufferModel;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Memory;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.UseType;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class OpenClTest {
  private static Device device() {
    try {
      return Device.first(DeviceTag.OPENCL);
    } catch (DeviceUnavailableException missing) {
      assumeTrue(System.getProperty("ci") != null, missing.getMessage());
      throw missing;
    }
  }

  @TestFactory
  Stream<DynamicTest> contract() {
    return BackendContract.checks(device()).stream()
        .map(check -> dynamicTest(check.name(), check::run));
  }

  @Property(tries = 120, seed = "4")
  void randomOperationsAgreeWithArrays(
      @ForAll @IntRange(max = 2) int choice,
      @ForAll @Size(max = 80) List<BufferModel.@UseType Operation> operations) {
    List<MemoryClass> classes = device().memoryClasses();
    try (BufferModel model = new BufferModel(device(), classes.get(choice % classes.size()))) {
      operations.forEach(model::apply);
    }
  }

  @Test
  void aFailedCallNamesItselfAndItsError() {
    ClDevice driver = (ClDevice) loadAfterCheck();
    Memory memory = driver.allocate(MemoryClass.STANDARD, 64);
    ClQueue queue = new ClQueue(driver);
    assertThatThrownBy(() -> queue.fill(memory, 64, 64, new byte[1]))
        .isInstanceOf(DeviceException.class)
        .hasMessage("clEnqueueFillBuffer failed: CL_INVALID_VALUE");
    queue.fill(memory, 0, 64, new byte[1]);
    queue.synchronize();
    queue.close();
    memory.free();
  }

  static Driver loadAfterCheck() {
    device();
    return new OpenClBackend().load().getFirst();
  }

  @Test
  void moreThanTheDeviceHasIsRefusedAndTheContextGoesOn() {
    try (DeviceContext context = device().open("unlimited", Long.MAX_VALUE)) {
      for (MemoryClass memoryClass : device().memoryClasses()) {
        assertThatThrownBy(() -> context.allocate(ElementType.UINT8, 1L << 50, memoryClass))
            .isInstanceOf(NoRoomException.class)
            .hasMessageContaining("CL_DEVICE_MAX_MEM_ALLOC_SIZE");
      }
      assertThat(context.reservedBytes()).isZero();
      try (DeviceBuffer buffer = context.allocate(ElementType.INT32, 1)) {
        assertThat(buffer.getLong(0)).isZero();
      }
    }
  }

  @Test
  void aCopyCrossesFromAnotherDeviceThroughTheHost() {
    try (DeviceContext cpu = Device.first(DeviceTag.CPU).open();
        DeviceContext opencl = device().open();
        DeviceBuffer source = cpu.allocate(ElementType.INT32, 2 << 20);
        DeviceBuffer target = opencl.allocate(ElementType.INT32, 2 << 20)) {
      source.fill(3);
      source.set(source.length() - 1, 4);
      source.copyTo(target);
      assertThat(List.of(target.getLong(0), target.getLong(target.length() - 1)))
          .containsExactly(3L, 4L);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> source.reassignTo(opencl))
          .withMessageContaining("is on opencl");
    }
  }

  @Test
  void theJvmKeepsItsSignalHandlers() throws Exception {
    assumeTrue(device().hasAddresses(MemoryClass.UNIFIED), "the device cannot run a graph");
    assertThat(probe("POCL_KERNEL_CACHE", "0")).containsExactly("/ by zero", "the same handlers");
  }

  @Test
  void withNoPlatformEachTryGivesTheSameLine(@TempDir Path empty) throws Exception {
    device();
    List<String> lines = probe("OCL_ICD_VENDORS", empty.toString());
    assertThat(lines).hasSize(2).containsOnly(lines.getFirst());
    assertThat(lines.getFirst()).startsWith("device opencl is not available: no OpenCL platform");
  }

  private static List<String> probe(String variable, String value) throws Exception {
    ProcessBuilder builder =
        new ChildJvm().shortLived().builder(Probe.class.getName()).redirectErrorStream(true);
    builder.environment().put(variable, value);
    Process process = builder.start();
    List<String> lines = process.inputReader().lines().toList();
    assertThat(process.waitFor()).as("%s", lines).isZero();
    return lines;
  }
}
