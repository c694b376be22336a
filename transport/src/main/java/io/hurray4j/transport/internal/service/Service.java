package io.hurray4j.transport.internal.service;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.Rule;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.internal.connection.Delivery;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.Upcalls;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.store.StoreService;
import io.hurray4j.transport.internal.verb.Application;
import io.hurray4j.transport.internal.verb.DefaultTensorRequest;
import io.hurray4j.transport.internal.verb.InboundOperation;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a server does with each verb. Puts and requests that have no consumer go to the channel's
 * pipeline.
 */
public final class Service implements Application {
  /** Sends puts and requests to the pipeline, and has no methods and no store. */
  public static final Service NONE =
      new Service(new Methods(Map.of(), Map.of(), null, null, 1, 0), null, null, null);

  private static final System.Logger LOG = System.getLogger(Service.class.getName());

  private final Methods methods;
  private final @Nullable StoreService store;
  private final @Nullable Consumer<ReceivedTensor> puts;
  private final @Nullable Consumer<TensorRequest> requests;

  public Service(
      Methods methods,
      @Nullable StoreService store,
      @Nullable Consumer<ReceivedTensor> puts,
      @Nullable Consumer<TensorRequest> requests) {
    this.methods = methods;
    this.store = store;
    this.puts = puts;
    this.requests = requests;
  }

  /** Returns this for a server with no pipeline: it refuses what it has no consumer for. */
  public Service standingAlone() {
    return new Service(
        methods,
        store,
        requireNonNullElse(puts, tensor -> tensor.refuse("this server takes no puts")),
        requireNonNullElse(requests, TensorRequest::close));
  }

  @Override
  public void onPut(DefaultReceivedTensor tensor, Link link) {
    deliver(tensor, puts, link, "the receiving application failed");
  }

  @Override
  public void onRequest(DefaultTensorRequest request, Link link) {
    deliver(request, requests, link, "the serving application failed");
  }

  private static <T extends Delivery> void deliver(
      T event, @Nullable Consumer<? super T> consumer, Link link, String ifItThrows) {
    if (consumer == null) {
      link.deliver(event);
      return;
    }
    link.noteDelivery();
    try {
      Upcalls.run(Consumer::accept, consumer, event);
    } catch (Throwable failure) { // Other JVM languages throw checked exceptions undeclared.
      LOG.log(System.Logger.Level.WARNING, "the application failed on " + event, failure);
      event.failed(ifItThrows);
    }
    event.delivered();
  }

  @Override
  public void admit(Envelope operation) throws Refusal {
    if (operation.getKind() == Envelope.Kind.CALL) {
      methods.requireKnown(operation.getName());
    } else if (store == null) {
      throw new Refusal(Rule.OPERATION_UNSUPPORTED, "this server has no store");
    }
  }

  @Override
  public void onOperation(
      InboundOperation operation, List<DefaultReceivedTensor> tensors, Link link) {
    link.noteDelivery();
    if (operation.header().getKind() == Envelope.Kind.CALL) {
      methods.start(operation, tensors);
    } else {
      requireNonNull(store).answer(operation, tensors);
    }
  }
}
