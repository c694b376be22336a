package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reports one call to a {@link CallObserver}, for code that makes or serves calls of its own, such
 * as a pool. It times the call, ends it once, and logs what the observer throws. Thread-safe.
 */
public final class CallObservation {
  private static final System.Logger LOG = System.getLogger(CallObservation.class.getName());

  private final String method;
  private final CallObserver.Listener listener;
  private final long startNanos = System.nanoTime();
  private final AtomicBoolean ended = new AtomicBoolean();

  private CallObservation(String method, CallObserver.Listener listener) {
    this.method = method;
    this.listener = listener;
  }

  /** Tells {@code observer} that a call begins. It may add to {@code metadata}. */
  public static CallObservation start(
      CallObserver observer, String method, Map<String, String> metadata) {
    return new CallObservation(method, orElse(() -> observer.onStart(method, metadata), end -> {}));
  }

  /** Tells the observer that the method is about to run on this thread, until the scope closes. */
  public CallObserver.Scope enterMethod() {
    CallObserver.Scope scope = orElse(listener::enterMethod, () -> {});
    return () -> runLogged(scope::close);
  }

  /**
   * Tells the observer that the call has ended, unless it has been told.
   *
   * @param failure null if the call succeeded
   * @param timing null if it is not known
   */
  public void end(@Nullable Throwable failure, @Nullable CallTiming timing) {
    if (!ended.getAndSet(true)) {
      Duration total = Duration.ofNanos(System.nanoTime() - startNanos);
      CallEvent event =
          new CallEvent(method, Optional.ofNullable(failure), total, Optional.ofNullable(timing));
      runLogged(() -> listener.onEnd(event));
    }
  }

  private static void runLogged(Runnable observer) {
    orElse(
        () -> {
          observer.run();
          return true;
        },
        false);
  }

  private static <T> T orElse(Supplier<T> observer, T fallback) {
    try {
      return requireNonNull(observer.get());
    } catch (Throwable failure) { // Other JVM languages throw checked exceptions undeclared.
      LOG.log(System.Logger.Level.WARNING, "the call observer failed", failure);
      return fallback;
    }
  }
}
