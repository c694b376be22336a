package io.hurray4j.runtime.internal.ownership;

import java.util.function.Consumer;

/**
 * Counts references to a driver's object, such as a queue or a fence, and destroys it after the
 * last.
 */
public final class DriverResource<T> extends RefCounted {
  private final T value;
  private final Consumer<T> destroy;

  public DriverResource(T value, Consumer<T> destroy) {
    this.value = value;
    this.destroy = destroy;
  }

  public T value() {
    return value;
  }

  @Override
  protected void free() {
    destroyQuietly(() -> destroy.accept(value));
  }

  /** Logs a failure. The last reference can go anywhere, where nobody could act on an exception. */
  public static void destroyQuietly(Runnable destroy) {
    try {
      destroy.run();
    } catch (RuntimeException e) {
      System.getLogger(DriverResource.class.getName())
          .log(System.Logger.Level.WARNING, "could not free a device's resource", e);
    }
  }
}
