package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.DeviceEvent;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.internal.ownership.Reference;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Fence;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link DeviceEvent} with a driver's fence. When the fence is seen to be done, the
 * stream releases what the operations before it held.
 */
public final class DefaultDeviceEvent implements DeviceEvent {
  private final Driver driver;
  private final Reference<DriverResource<Fence>> fence;
  private final @Nullable DefaultDeviceStream stream;
  private final long number;

  DefaultDeviceEvent(
      Driver driver, Fence fence, @Nullable DefaultDeviceStream stream, long number) {
    this.driver = driver;
    this.fence = new Reference<>(new DriverResource<>(fence, Fence::close), "event");
    this.stream = stream;
    this.number = number;
  }

  boolean isOn(Driver other) {
    return driver.equals(other);
  }

  void use(Consumer<Fence> action) {
    fence.use(open -> action.accept(open.value()));
  }

  <R> R apply(Function<Fence, R> action) {
    return fence.apply(open -> action.apply(open.value()));
  }

  @Override
  public boolean isDone() {
    boolean done = apply(Fence::isDone);
    if (done) {
      retire();
    }
    return done;
  }

  @Override
  public void synchronize() {
    if (stream == null) {
      use(Fence::synchronize);
    } else {
      stream.noteFailureOf(() -> use(Fence::synchronize));
      retire();
    }
  }

  private void retire() {
    if (stream != null) {
      stream.retire(number);
    }
  }

  @Override
  public void close() {
    fence.close();
  }
}
