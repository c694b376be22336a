package io.hurray4j.micrometer;

import static java.util.Objects.requireNonNull;

import io.hurray4j.transport.CallEvent;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.CallTiming;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Makes an {@link Observation} of each call, tagged with its {@code method} and {@code outcome}.
 * The registry's handlers turn that into a timer and a span, whose trace travels in the call's
 * metadata. Usable from any thread.
 */
public final class MicrometerCallObserver implements CallObserver {
  // A peer chooses the names, and each one costs the registry a set of meters for good.
  private static final int MOST_METHOD_TAGS = 100;
  private static final int LONGEST_METHOD_TAG = 100;

  private final ObservationRegistry registry;
  private final String name;
  private final Function<Map<String, String>, Observation.Context> contexts;
  private final Set<String> methodTags = ConcurrentHashMap.newKeySet();

  private MicrometerCallObserver(
      ObservationRegistry registry,
      String name,
      Function<Map<String, String>, Observation.Context> contexts) {
    this.registry = requireNonNull(registry);
    this.name = name;
    this.contexts = contexts;
  }

  /**
   * Returns an observer for a pool or a client. Its observations are named {@code hurray4j.call},
   * and are children of the one that is current where the call is made.
   */
  public static CallObserver forCaller(ObservationRegistry registry) {
    return new MicrometerCallObserver(
        registry,
        "hurray4j.call",
        metadata -> {
          var context =
              new SenderContext<Map<String, String>>(
                  (carrier, key, value) -> metadata.put(key, value), Kind.CLIENT);
          context.setCarrier(metadata);
          return context;
        });
  }

  /**
   * Returns an observer for a service. Its observations are named {@code hurray4j.method}, and are
   * current while the method runs.
   */
  public static CallObserver forService(ObservationRegistry registry) {
    return new MicrometerCallObserver(
        registry,
        "hurray4j.method",
        metadata -> {
          var context = new ReceiverContext<Map<String, String>>(Map::get, Kind.SERVER);
          context.setCarrier(metadata);
          return context;
        });
  }

  @Override
  public Listener onStart(String method, Map<String, String> metadata) {
    String tag = tagOf(method);
    Observation observation =
        Observation.createNotStarted(name, () -> contexts.apply(metadata), registry)
            .contextualName(tag)
            .lowCardinalityKeyValue("method", tag)
            .start();
    return new Listener() {
      @Override
      public Scope enterMethod() {
        return observation.openScope()::close;
      }

      @Override
      public void onEnd(CallEvent call) {
        observation.lowCardinalityKeyValue("outcome", call.outcome().name());
        call.timing().ifPresent(timing -> record(observation, timing));
        call.failure().ifPresent(observation::error);
        observation.stop();
      }
    };
  }

  private String tagOf(String method) {
    if (methodTags.size() < MOST_METHOD_TAGS && method.length() <= LONGEST_METHOD_TAG) {
      methodTags.add(method);
    }
    return methodTags.contains(method) ? method : "other";
  }

  private static void record(Observation observation, CallTiming timing) {
    if (!observation.isNoop()) {
      observation.getContext().put(CallTiming.class, timing);
      observation
          .highCardinalityKeyValue("queue.nanos", Long.toString(timing.queueTime().toNanos()))
          .highCardinalityKeyValue("method.nanos", Long.toString(timing.methodTime().toNanos()))
          .highCardinalityKeyValue("batch.size", Integer.toString(timing.batchSize()));
    }
  }
}
