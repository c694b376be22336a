package io.hurray4j.transport;

import java.util.Map;

/**
 * Sees every call of a client, a service or a pool, for metrics and traces. It may run on event
 * loops and on many threads at once, so it must not block. What it throws is logged, and does not
 * affect the call.
 *
 * <pre>{@code
 * CallObserver log = (method, metadata) -> call -> System.out.println(method + " " + call.outcome());
 * }</pre>
 */
@FunctionalInterface
public interface CallObserver {
  /**
   * Called as a call begins: on the caller's thread, or at a service once its inputs have arrived.
   *
   * @param metadata the call's metadata. At the calling end, entries that this method adds, such as
   *     {@code traceparent}, are sent with the call. At a service it is read-only
   */
  Listener onStart(String method, Map<String, String> metadata);

  /** Follows one call. */
  @FunctionalInterface
  interface Listener {
    /** Called once, on any thread, when the call has ended. */
    void onEnd(CallEvent call);

    /**
     * Called at a service on the method's thread, just before the method, so that a trace can be
     * made current there. The scope is closed on that thread when the method returns.
     */
    default Scope enterMethod() {
      return () -> {};
    }
  }

  /** Undoes what {@link Listener#enterMethod} did. */
  @FunctionalInterface
  interface Scope extends AutoCloseable {
    @Override
    void close();
  }
}
