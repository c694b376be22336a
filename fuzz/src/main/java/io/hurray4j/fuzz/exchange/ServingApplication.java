package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Call;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TensorStore;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The server's application. A key such as {@code DEFER/7}, or a method's name, says what it does;
 * every other key is the store's. Thread-safe.
 */
final class ServingApplication {
  /** What is done with a put, a request or a call. */
  enum Answer {
    ACCEPT,
    DEFER,
    REFUSE,
    DEFER_AND_REFUSE,
    THROW,
    /** A put goes on to the pipeline's end, a request is closed, and the method is unknown. */
    IGNORE;

    boolean succeeds() {
      return this == ACCEPT || this == DEFER;
    }
  }

  private final Oracle oracle;
  private final Specimens specimens;
  private final Homes homes;
  private final TensorStore store;
  private final List<Runnable> deferred = new ArrayList<>();
  private final Set<String> accepted = ConcurrentHashMap.newKeySet();
  private final List<CompletableFuture<Boolean>> deliveries = new ArrayList<>();
  private boolean storeIsOpen = true;

  ServingApplication(Oracle oracle, Specimens specimens, Homes homes, TensorStore store) {
    this.oracle = oracle;
    this.specimens = specimens;
    this.homes = homes;
    this.store = store;
  }

  /** Returns a builder with the methods and the store. */
  TensorService.Builder service() {
    TensorService.Builder service = TensorService.builder().store(store);
    for (Answer answer : Answer.values()) {
      if (answer != Answer.IGNORE) {
        service.asyncMethod(answer.name(), call -> onCall(answer, call));
      }
    }
    return service;
  }

  ChannelHandler handler() {
    return new ChannelInboundHandlerAdapter() {
      @Override
      public void channelRead(ChannelHandlerContext ctx, Object event) {
        if (!(event instanceof ReceivedTensor put)) {
          onRequest((TensorRequest) event);
        } else if (put.key().startsWith(Answer.IGNORE.name())) {
          ctx.fireChannelRead(put);
        } else {
          onPut(put);
        }
      }
    };
  }

  private static Optional<Answer> answerTo(String key) {
    return Stream.of(Answer.values()).filter(each -> key.startsWith(each + "/")).findAny();
  }

  void onPut(ReceivedTensor put) {
    Answer answer = answerTo(put.key()).orElse(null);
    if (answer == null) {
      store.accept(put);
      return;
    }
    try (put) {
      specimens.receive(put.key(), put.parts());
      switch (answer) {
        case ACCEPT -> accepted.add(put.key());
        case REFUSE, IGNORE -> put.refuse("on purpose");
        case THROW -> throw new Oracle.Deliberate();
        case DEFER -> {
          put.defer();
          defer(
              () -> {
                accepted.add(put.key());
                put.accept();
              });
        }
        case DEFER_AND_REFUSE -> {
          put.defer();
          defer(() -> put.refuse("on purpose"));
        }
      }
    }
  }

  void onRequest(TensorRequest request) {
    Answer answer = answerTo(request.key()).orElse(null);
    Specimen specimen = specimens.namedBy(request.key()).orElse(null);
    if (answer == null || specimen == null) {
      store.answer(request);
      return;
    }
    switch (answer) {
      case ACCEPT -> respond(request, specimen);
      case DEFER -> defer(() -> respond(request, specimen));
      case REFUSE -> request.refuse("on purpose");
      case DEFER_AND_REFUSE -> defer(() -> request.refuse("on purpose"));
      case THROW -> throw new Oracle.Deliberate();
      case IGNORE -> request.close();
    }
  }

  synchronized boolean storeIsOpen() {
    return storeIsOpen;
  }

  synchronized void closeStore() {
    oracle.excuse(Rule.TENSOR_REFUSED);
    storeIsOpen = false;
    store.close();
  }

  private void respond(TensorRequest request, Specimen specimen) {
    boolean onGpu = request.deviceTag().equals(DeviceTag.CUDA) && specimen.number() % 2 == 0;
    List<Tensor> parts =
        specimen.make(
            onGpu ? homes.onGpu(request::deviceContext) : homes.inOpen(request.allocator()));
    watch(request.whenDelivered());
    request.respond(parts);
    parts.forEach(Tensor::close);
  }

  private void onCall(Answer answer, Call call) {
    NamedTensors inputs = call.inputs();
    oracle.guard(() -> inputs.names().forEach(name -> specimens.receive(name, inputs.parts(name))));
    switch (answer) {
      case ACCEPT -> call.respond(inputs);
      case DEFER -> defer(() -> respondWithCopies(call));
      case REFUSE, IGNORE -> call.fail("on purpose");
      case DEFER_AND_REFUSE -> defer(() -> call.fail("on purpose"));
      case THROW -> throw new Oracle.Deliberate();
    }
  }

  private void respondWithCopies(Call call) {
    NamedTensors.Builder outputs = NamedTensors.builder();
    for (String name : call.inputs().names()) {
      specimens
          .namedBy(name)
          .ifPresent(specimen -> outputs.add(name, specimen.make(homes.inOpen(call.allocator()))));
    }
    call.inputs().metadata().forEach(outputs::metadata);
    watch(call.whenDelivered());
    call.respond(outputs.build());
  }

  private synchronized void watch(CompletableFuture<Boolean> delivery) {
    deliveries.add(delivery);
  }

  synchronized boolean knowsEveryDelivery() {
    return deliveries.stream().allMatch(CompletableFuture::isDone);
  }

  boolean hasAccepted(String key) {
    return accepted.contains(key);
  }

  private synchronized void defer(Runnable answer) {
    deferred.add(answer);
  }

  /** Gives one of the answers that were put off, and returns whether there was one. */
  boolean answerDeferred(int choice) {
    Runnable answer;
    synchronized (this) {
      if (deferred.isEmpty()) {
        return false;
      }
      answer = deferred.remove(choice % deferred.size());
    }
    answer.run();
    return true;
  }

  void answerAll() {
    for (boolean more = true; more; ) {
      more = answerDeferred(0);
    }
  }
}
