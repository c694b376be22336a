package io.hurray4j.transport.internal.service;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.InvalidInputException;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.internal.connection.Upcalls;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.verb.InboundOperation;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A service's methods, and the bounded threads that run those which may block. Thread-safe. */
public final class Methods {
  private static final System.Logger LOG = System.getLogger(Methods.class.getName());

  private final Map<String, TensorService.Method> blocking;
  private final Map<String, TensorService.AsyncMethod> async;
  private final TensorService.@Nullable AsyncMethod others;
  private final @Nullable CallObserver observer;
  private final int maxRunning;
  private final int maxWaiting;
  private final ThreadPoolExecutor threads;
  private final AtomicInteger admitted = new AtomicInteger();

  /**
   * The methods with these names.
   *
   * @param others takes the calls of every other name, or is null
   */
  public Methods(
      Map<String, TensorService.Method> blocking,
      Map<String, TensorService.AsyncMethod> async,
      TensorService.@Nullable AsyncMethod others,
      @Nullable CallObserver observer,
      int maxRunning,
      int maxWaiting) {
    this.others = others;
    this.observer = observer;
    this.blocking = Map.copyOf(blocking);
    this.async = Map.copyOf(async);
    this.maxRunning = maxRunning;
    this.maxWaiting = maxWaiting;
    this.threads = Workers.newPool("method", maxRunning, new LinkedBlockingQueue<>());
  }

  void requireKnown(String name) throws Refusal {
    if (others != null) {
      return;
    }
    if (blocking.isEmpty() && async.isEmpty()) {
      throw new Refusal(Rule.OPERATION_UNSUPPORTED, "this server has no methods");
    }
    if (!blocking.containsKey(name) && !async.containsKey(name)) {
      String known =
          Stream.concat(blocking.keySet().stream(), async.keySet().stream())
              .sorted()
              .map(Text::quote)
              .collect(Collectors.joining(", "));
      throw new Refusal(
          Rule.UNKNOWN_METHOD, "no method is named " + Text.quote(name) + "; there are " + known);
    }
  }

  /** Takes over a call of a known method, on the session's thread. */
  void start(InboundOperation operation, List<DefaultReceivedTensor> inputs) {
    DefaultCall call = new DefaultCall(operation, inputs, observer);
    TensorService.Method method = blocking.get(call.method());
    if (method == null) {
      Upcalls.run(
          Methods::startAsync, requireNonNull(async.getOrDefault(call.method(), others)), call);
    } else if (admitted.incrementAndGet() - maxRunning > maxWaiting) {
      admitted.decrementAndGet();
      call.decline(
          Refusal.busy(
              maxRunning + " calls are running and " + maxWaiting + " wait, which is the limit"),
          null);
    } else {
      new Turn(method, call).enterQueue();
    }
  }

  private static void startAsync(TensorService.AsyncMethod method, DefaultCall call) {
    try (CallObserver.Scope scope = call.enterMethod()) {
      method.start(call);
      call.failIfDropped();
    } catch (Throwable failure) {
      fail(call, failure);
    }
  }

  private static void fail(DefaultCall call, Throwable failure) {
    if (!call.isCancelled() && !(DefaultCall.unwrap(failure) instanceof InvalidInputException)) {
      LOG.log(
          System.Logger.Level.WARNING, "method " + Text.quote(call.method()) + " threw", failure);
    }
    call.fail(failure);
  }

  /** One call's place among those that run and wait. */
  private final class Turn implements Runnable {
    private final TensorService.Method method;
    private final DefaultCall call;

    Turn(TensorService.Method method, DefaultCall call) {
      this.method = method;
      this.call = call;
    }

    void enterQueue() {
      var unused = call.whenCancelled().thenRun(this::leaveQueue);
      try {
        threads.execute(this);
      } catch (OutOfMemoryError noThread) {
        threads.remove(this);
        admitted.decrementAndGet();
        call.decline(Refusal.busy("no thread can be started for the call"), noThread);
      }
    }

    private void leaveQueue() {
      if (threads.remove(this)) {
        admitted.decrementAndGet();
        call.fail("it was cancelled");
      }
    }

    @Override
    public void run() {
      try {
        call.respond(invoke());
      } catch (Throwable failure) {
        fail(call, failure);
      }
    }

    // The place is free before the answer leaves, or the caller's next call could find it taken.
    private NamedTensors invoke() throws Exception {
      boolean runs = !call.isCancelled();
      try (CallObserver.Scope scope = runs ? call.enterMethod() : null) {
        return runs
            ? requireNonNull(method.invoke(call), "the method returned null")
            : NamedTensors.of();
      } finally {
        admitted.decrementAndGet();
      }
    }
  }
}
