package io.hurray4j.runtime.contract;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.internal.cpu.CpuDriver;
import io.hurray4j.runtime.spi.Backend;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Queue;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A user's own back end, made of the CPU's, passes the contract; and with a fault in it, does not.
 */
class PrivateBackendTest {
  private static final DeviceTag TAG = DeviceTag.fromByte(0xF3);

  @SuppressWarnings("unchecked")
  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return (T) Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
  }

  private static Device device(String droppedCall) {
    Driver cpu = new CpuDriver();
    Driver driver =
        proxy(
            Driver.class,
            (self, method, arguments) ->
                switch (method.getName()) {
                  case "equals" ->
                      Proxy.isProxyClass(arguments[0].getClass())
                          && Proxy.getInvocationHandler(self)
                              .equals(Proxy.getInvocationHandler(arguments[0]));
                  case "memoryClasses" -> List.of(MemoryClass.STANDARD);
                  case "newQueue" -> {
                    Queue queue = cpu.newQueue();
                    yield proxy(
                        Queue.class,
                        (ignored, call, values) ->
                            call.getName().equals(droppedCall) ? null : call.invoke(queue, values));
                  }
                  default -> method.invoke(cpu, arguments);
                });
    return Device.all(
            new Backend() {
              @Override
              public DeviceTag tag() {
                return TAG;
              }

              @Override
              public List<Driver> load() {
                return List.of(driver);
              }
            })
        .getFirst();
  }

  @TestFactory
  Stream<DynamicTest> contract() {
    return BackendContract.checks(device("none")).stream()
        .map(check -> dynamicTest(check.name(), check::run));
  }

  @ParameterizedTest
  @CsvSource({
    "waitFor, a consumer sees the fill under event",
    "waitFor, a consumer sees the fill under consumer_stream",
    "launch, a graph is recorded once",
    "copy, random operations"
  })
  void aCallThatDoesNothingIsCaught(String droppedCall, String name) {
    BackendContract.Check check =
        BackendContract.checks(device(droppedCall)).stream()
            .filter(each -> each.name().contains(name))
            .findFirst()
            .orElseThrow();
    assertThatThrownBy(check::run)
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("expected");
  }
}
