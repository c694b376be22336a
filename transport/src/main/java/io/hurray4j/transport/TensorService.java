package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.internal.connection.CallerThread;
import io.hurray4j.transport.internal.service.Methods;
import io.hurray4j.transport.internal.service.Service;
import io.hurray4j.transport.internal.verb.OperationVerb;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a server offers: methods to call, a store, and consumers of puts and requests. Immutable,
 * and any number of servers and handlers may share one.
 *
 * <pre>{@code
 * TensorService service =
 *     TensorService.builder()
 *         .method("classify", call -> {
 *           float[] scores = model.run(call.inputs().get("pixels").toFloatArray());
 *           return NamedTensors.of(
 *               "logits", Tensor.copyOf(call.allocator(), scores, Shape.of(scores.length)));
 *         })
 *         .build();
 * }</pre>
 */
public final class TensorService {
  /** A method that may block. It runs on one of the service's own threads. */
  @FunctionalInterface
  public interface Method {
    /**
     * Returns the outputs, which the service closes. An exception fails this call alone, and the
     * caller is sent its message and its class. Throw {@link InvalidInputException} for bad inputs.
     */
    NamedTensors invoke(Call call) throws Exception;
  }

  /** A method that starts on the event loop, and so must not block. */
  @FunctionalInterface
  public interface AsyncMethod {
    /**
     * Answers {@code call}, now or later and from any thread. Answer a cancelled call too, since
     * that releases its inputs. An exception fails the call.
     */
    void start(Call call) throws Exception;
  }

  private final Service service;

  private TensorService(Service service) {
    this.service = service;
  }

  /** Starts a service that offers nothing. */
  public static Builder builder() {
    return new Builder();
  }

  Service service() {
    return service;
  }

  /** Collects what a service offers. For one thread. */
  public static final class Builder {
    private final Map<String, Method> blocking = new HashMap<>();
    private final Map<String, AsyncMethod> async = new HashMap<>();
    private @Nullable AsyncMethod others;
    private @Nullable CallObserver observer;
    private @Nullable TensorStore store;
    private @Nullable Consumer<ReceivedTensor> puts;
    private @Nullable Consumer<TensorRequest> requests;
    private int maxRunningCalls = 16;
    private int maxWaitingCalls = 4096;

    private Builder() {}

    /**
     * Adds a method that may block.
     *
     * @throws IllegalArgumentException if the name has been used, or has more than 1,024 bytes
     */
    public Builder method(String name, Method method) {
      blocking.put(requireNew(name), requireNonNull(method));
      return this;
    }

    /** Adds a method that starts on the event loop, and may answer later. */
    public Builder asyncMethod(String name, AsyncMethod method) {
      async.put(requireNew(name), requireNonNull(method));
      return this;
    }

    /** Gives {@code method} the calls of every name that has no method of its own, for a proxy. */
    public Builder otherMethods(AsyncMethod method) {
      others = requireNonNull(method);
      return this;
    }

    /** Shows {@code observer} every call of a method that the service has. */
    public Builder callObserver(CallObserver observer) {
      this.observer = requireNonNull(observer);
      return this;
    }

    private String requireNew(String name) {
      if (blocking.containsKey(name) || async.containsKey(name)) {
        throw new IllegalArgumentException("the method " + Text.quote(name) + " comes twice");
      }
      try (CallerThread visit = new CallerThread()) {
        OperationVerb.requireMethodName(name);
      }
      return name;
    }

    /**
     * Serves a store: its operations, and the puts and requests that have no consumer here. The
     * caller closes it, after the server.
     */
    public Builder store(TensorStore store) {
      this.store = requireNonNull(store);
      return this;
    }

    /**
     * Gives puts to {@code consumer}, which owns them. It runs on an event loop, so it must not
     * block, and for different connections it may run at once. If it throws, the put is refused.
     */
    public Builder puts(Consumer<ReceivedTensor> consumer) {
      this.puts = requireNonNull(consumer);
      return this;
    }

    /** Gives requests to {@code consumer}, on the terms of {@link #puts}. */
    public Builder requests(Consumer<TensorRequest> consumer) {
      this.requests = requireNonNull(consumer);
      return this;
    }

    /** Sets how many calls of blocking methods run at once: 16 by default. */
    public Builder maxRunningCalls(int calls) {
      maxRunningCalls = atLeast(1, calls);
      return this;
    }

    /**
     * Sets how many more may wait before the next is refused as {@link CallOutcome#BUSY}: 4,096 by
     * default.
     */
    public Builder maxWaitingCalls(int calls) {
      maxWaitingCalls = atLeast(0, calls);
      return this;
    }

    private static int atLeast(int least, int calls) {
      if (calls < least) {
        throw new IllegalArgumentException(
            "the limit is " + calls + "; it must be " + least + " or more");
      }
      return calls;
    }

    /** Returns the service. Its threads end when they are idle, so it needs no closing. */
    public TensorService build() {
      TensorStore kept = store;
      return new TensorService(
          new Service(
              new Methods(blocking, async, others, observer, maxRunningCalls, maxWaitingCalls),
              kept == null ? null : kept.service(),
              puts != null || kept == null ? puts : kept::accept,
              requests != null || kept == null ? requests : kept::answer));
    }
  }
}
