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
 * A driver's fence, and the operation of a lane that it follows, unless another process made it.
 */
public final class DefaultDeviceEvent implements DeviceEvent {
  private final Driver driver;
  private final Reference<DriverResource<Fence>> fence;
  private final @Nullable DefaultDeviceStream lane;
  private final long number;

  DefaultDeviceEvent(Driver driver, Fence fence, @Nullable DefaultDeviceStream lane, long number) {
    this.driver = driver;
    this.fence = new Reference<>(new DriverResource<>(fence, Fence::close), "event");
    this.lane = lane;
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
    use(Fence::synchronize);
    retire();
  }

  private void retire() {
    if (lane != null) {
      lane.retire(number);
    }
  }

  @Override
  public void close() {
    fence.close();
  }
}
