package io.hurray4j.runtime.contract;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Device;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The contract of a back end. With JUnit:
 *
 * <pre>{@code
 * return BackendContract.checks(device).stream().map(check -> dynamicTest(check.name(), check::run));
 * }</pre>
 */
public final class BackendContract {
  /** One check. Immutable, and usable from any thread. */
  public static final class Check {
    private final String name;
    private final Runnable body;

    private Check(String name, Runnable body) {
      this.name = name;
      this.body = body;
    }

    /** Returns the memory class and the behaviour, in words. */
    public String name() {
      return name;
    }

    /**
     * Runs it in contexts of its own, which must end with nothing live.
     *
     * @throws AssertionError if a result is wrong; what the back end throws passes through
     */
    public void run() {
      body.run();
    }
  }

  private BackendContract() {}

  /**
   * Returns the checks for each class that {@code device} serves, and the refusal of the others.
   */
  public static List<Check> checks(Device device) {
    return Stream.concat(device.memoryClasses().stream(), Stream.of(MemoryClass.Named.values()))
        .distinct()
        .flatMap(memoryClass -> checks(device, memoryClass).stream())
        .toList();
  }

  /** Returns the checks for one class; or if {@code device} does not serve it, of its refusal. */
  public static List<Check> checks(Device device, MemoryClass memoryClass) {
    List<Check> checks = new ArrayList<>();
    Cases cases =
        (name, body) ->
            checks.add(
                new Check(memoryClass + ": " + name, () -> Trial.run(device, memoryClass, body)));
    if (!device.memoryClasses().contains(memoryClass)) {
      cases.add("is refused by name", AllocationCases::isRefused);
      return List.copyOf(checks);
    }
    AllocationCases.addTo(cases, device, memoryClass);
    ElementCases.addTo(cases);
    CopyCases.addTo(cases);
    OrderingCases.addTo(cases, device);
    if (device.hasAddresses(memoryClass)) {
      AddressCases.addTo(cases);
    } else {
      AddressCases.addRefusalsTo(cases);
    }
    return List.copyOf(checks);
  }
}
