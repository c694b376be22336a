package io.hurray4j.cli.gpucheck;

import static io.hurray4j.cli.gpucheck.Bench.require;
import static io.hurray4j.codec.ElementType.UINT8;
import static io.hurray4j.codec.MemoryClass.HOST_PINNED;
import static io.hurray4j.codec.MemoryClass.STANDARD;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.contract.BackendContract;
import io.hurray4j.runtime.spi.Backend;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Segments;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The steps that need one process. */
final class LocalSteps {
  private static final int STANDARD_OUTPUT = 1;

  private LocalSteps() {}

  // The peer class is left out, since it makes a context on every other GPU.
  static void contract(Bench bench, Settings settings) {
    List<MemoryClass> classes = new ArrayList<>(List.of(STANDARD, HOST_PINNED));
    if (settings.unified()) {
      classes.add(MemoryClass.UNIFIED);
    }
    int passed = 0;
    int failed = 0;
    for (MemoryClass memoryClass : classes) {
      for (BackendContract.Check check : BackendContract.checks(bench.gpu.device(), memoryClass)) {
        try {
          check.run();
          passed++;
        } catch (AssertionError | RuntimeException e) {
          System.out.println(check.name() + ": " + StepMain.describe(e));
          failed++;
        }
      }
    }
    System.out.println(passed + " checks of " + classes + " passed");
    require(failed == 0, failed + " failed");
  }

  static void capture(Bench bench) {
    DeviceContext gpu = bench.gpu;
    Runnable work =
        () -> {
          try (Tensor tensor = Bench.filled(gpu, 4096, 5)) {
            Bench.requireFilled(tensor, 5);
            tensor.deviceBuffer(0).fill(6);
          }
          Bench.await(() -> gpu.liveCount() == 0, () -> "our poller did not see the work end");
        };
    DriverCalls.whileCapturing(gpu.newStream(), () -> CompletableFuture.runAsync(work).join());
  }

  static void lies(Bench bench) {
    Segments segments =
        ServiceLoader.load(Backend.class).stream()
            .map(ServiceLoader.Provider::get)
            .filter(backend -> backend.tag().equals(DeviceTag.CUDA))
            .findFirst()
            .orElseThrow()
            .load()
            .getFirst()
            .segments();
    long unit = segments.granularity();
    System.out.println("segments are multiples of " + unit + " bytes");
    int descriptor = segments.create(STANDARD, 2 * unit).descriptor();
    require(
        isRefused("an ordinary file", () -> segments.map(STANDARD_OUTPUT, STANDARD, unit, true)),
        "the driver mapped it");
    require(
        isRefused("too large a size", () -> segments.map(descriptor, STANDARD, 4 * unit, true)),
        "the driver mapped more than there is");
    // Either answer is safe, as long as the budgets are told the truth by honest peers.
    var unused =
        isRefused("too small a size", () -> segments.map(descriptor, STANDARD, unit, true));
    segments.map(descriptor, STANDARD, 2 * unit, true).free();
    Bench.requireFilled(Bench.filled(bench.gpu, 4096, 3), 3);
  }

  private static boolean isRefused(String lie, Supplier<Memory> map) {
    try {
      map.get().free();
      System.out.println(lie + ": mapped");
      return false;
    } catch (DeviceException | NoRoomException e) {
      System.out.println(lie + ": " + e.getMessage());
      return true;
    }
  }

  static void timeCopies(Bench bench, Settings settings) {
    long size = settings.bytes(Targets.COPY_BYTES);
    DeviceBuffer pinned = bench.gpu.allocate(UINT8, size, HOST_PINNED);
    DeviceBuffer first = bench.gpu.allocate(UINT8, size);
    DeviceBuffer second = bench.gpu.allocate(UINT8, size);
    timeCopy(Targets.UPLOAD, pinned, first, settings);
    timeCopy(Targets.DOWNLOAD, first, pinned, settings);
    timeCopy(Targets.COPY, first, second, settings);
  }

  private static void timeCopy(
      String name, DeviceBuffer source, DeviceBuffer target, Settings settings) {
    Runnable copy =
        () -> {
          target.copyFrom(source);
          target.stream().synchronize();
        };
    System.out.println(Report.figure(name, Bench.median(settings.timingMillis(), copy)));
  }
}
