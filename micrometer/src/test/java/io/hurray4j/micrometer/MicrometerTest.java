package io.hurray4j.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.CallObservation;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.workers.WorkerPool;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import java.io.IOException;
import java.util.HashMap;
import org.junit.jupiter.api.Test;

class MicrometerTest {
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final ObservationRegistry observations = traced();

  MicrometerTest() {
    observations
        .observationConfig()
        .observationHandler(new DefaultMeterObservationHandler(meters))
        .observationHandler(new CallTimingHandler(meters));
  }

  /** Returns a registry that propagates the name of a call's parent, as a tracer does its id. */
  private static ObservationRegistry traced() {
    ObservationRegistry registry = ObservationRegistry.create();
    registry
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public boolean supportsContext(Observation.Context context) {
                return true;
              }

              @Override
              public void onStart(Observation.Context context) {
                if (context instanceof ReceiverContext<?> receiver) {
                  context.put("parent", extract(receiver));
                } else if (context instanceof SenderContext<?> sender
                    && context.getParentObservation() != null) {
                  inject(sender, context.getParentObservation().getContextView().getName());
                }
              }
            });
    return registry;
  }

  private static <C> void inject(SenderContext<C> context, String parent) {
    context.getSetter().set(context.getCarrier(), "traceparent", parent);
  }

  private static <C> String extract(ReceiverContext<C> context) {
    return String.valueOf(context.getGetter().get(context.getCarrier(), "traceparent"));
  }

  /** Answers with the trace that is current in its method. */
  static final class Worker {
    public static void main(String[] none) throws IOException {
      ObservationRegistry registry = traced();
      TensorService.Method trace =
          call -> {
            String parent = registry.getCurrentObservation().getContext().get("parent");
            return NamedTensors.of("parent", Tensor.ofStrings(call.allocator(), parent, parent));
          };
      TensorService service =
          TensorService.builder()
              .method("trace", trace)
              .callObserver(MicrometerCallObserver.forService(registry))
              .build();
      Address address = Address.parse(System.getenv("HURRAY4J_LISTEN"));
      TensorServer.listen(address, TransportOptions.defaults(), service).whenClosed().join();
    }
  }

  @Test
  void aPoolsCallsBecomeMetersAndTheirTraceReachesTheMethod() throws IOException {
    try (WorkerPool pool =
            WorkerPool.builder(
                    new ChildJvm().shortLived().builder(Worker.class.getName()).command())
                .batch("trace", 8)
                .callObserver(MicrometerCallObserver.forCaller(observations))
                .start();
        NamedTensors inputs =
            NamedTensors.of("x", Tensor.copyOf(pool.allocator(), new int[2], Shape.of(2)));
        NamedTensors outputs =
            Observation.createNotStarted("request", observations)
                .observe(() -> pool.call("trace", inputs).join())) {
      assertThat(outputs.get("parent").toStrings()).containsOnly("request");
      assertThatThrownBy(pool.call("trace", NamedTensors.of())::join).hasMessageContaining("input");

      for (String outcome : new String[] {"OK", "INVALID_INPUT"}) {
        assertThat(
                meters
                    .get("hurray4j.call")
                    .tags("method", "trace", "outcome", outcome)
                    .timer()
                    .count())
            .isOne();
      }
      assertThat(meters.get("hurray4j.call.queue").timer().count()).isOne();
      assertThat(meters.get("hurray4j.call.method").timer().count()).isOne();
      assertThat(meters.get("hurray4j.call.batch.size").summary().max()).isEqualTo(2);

      new WorkerPoolMetrics(pool, "test").bindTo(meters);
      pool.restart();
      assertThat(meters.get("hurray4j.workers.ready").tag("pool", "test").gauge().value()).isOne();
      assertThat(meters.get("hurray4j.workers.waiting.calls").gauge().value()).isZero();
      assertThat(meters.get("hurray4j.workers.restarts").functionCounter().count()).isOne();
    }
  }

  @Test
  void aPeerCannotMakeMetersWithoutEnd() {
    CallObserver observer = MicrometerCallObserver.forService(observations);
    for (int i = 0; i < 300; i++) {
      CallObservation.start(observer, "method " + i, new HashMap<>()).end(null, null);
    }
    assertThat(meters.get("hurray4j.method").timers()).hasSize(101);
  }
}
