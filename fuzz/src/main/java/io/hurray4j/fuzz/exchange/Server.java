package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.fuzz.exchange.ServingApplication.Answer;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.SideChannelListener;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TensorStore;
import io.netty.channel.Channel;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The listening end: its store, and one of the ways to give puts and requests to an application.
 */
final class Server implements AutoCloseable {
  private enum Wiring {
    CONSUMERS,
    PIPELINE,
    PIPELINE_ON_ANOTHER_THREAD,
    /** The pipeline, with methods that run on the service's threads. */
    BLOCKING_METHODS
  }

  // Shared by all inputs, since its threads outlive a run.
  private static final TensorService BLOCKING =
      TensorService.builder()
          .method(Answer.ACCEPT.name(), call -> call.inputs())
          .method(
              Answer.THROW.name(),
              ignored -> {
                throw new Oracle.Deliberate();
              })
          .maxRunningCalls(1)
          .maxWaitingCalls(2)
          .build();

  private final Oracle oracle;
  private final EndOptions settings;
  private final TensorStore store;
  private final ServingApplication application;
  private final Wiring wiring;
  private final @Nullable TensorService service;
  private final @Nullable SideChannelListener sideChannels;

  Server(Recipe recipe, Oracle oracle, Specimens specimens, Homes homes, Loopback loopback)
      throws IOException {
    this.oracle = oracle;
    this.settings = new EndOptions(recipe, oracle);
    this.store = newStore(recipe);
    homes.addPool(store::allocator);
    this.application = new ServingApplication(oracle, specimens, homes, store);
    this.wiring = recipe.oneIn(3) ? recipe.pick(List.of(Wiring.values())) : Wiring.CONSUMERS;
    this.service =
        switch (wiring) {
          case CONSUMERS ->
              application
                  .service()
                  .puts(application::onPut)
                  .requests(application::onRequest)
                  .build();
          case BLOCKING_METHODS -> BLOCKING;
          case PIPELINE, PIPELINE_ON_ANOTHER_THREAD -> null;
        };
    if (wiring != Wiring.CONSUMERS) {
      oracle.excuse(Rule.OPERATION_UNSUPPORTED);
    }
    if (wiring == Wiring.BLOCKING_METHODS) {
      oracle.excuse(Rule.UNKNOWN_METHOD, Rule.LIMIT_EXCEEDED);
    }
    if (!settings.options().sharedMemory()) {
      oracle.excuse(Rule.SIDE_CHANNEL_NOT_FOUND);
    }
    this.sideChannels = recipe.oneIn(8) ? null : SideChannelListener.open(loopback.address());
  }

  private TensorStore newStore(Recipe recipe) {
    if (!recipe.oneIn(3)) {
      return TensorStore.create(1L << 30);
    }
    oracle.excuse(Rule.NO_ROOM);
    Limits limits = Limits.defaults().withMaxTensors((int) recipe.pick(100, 100, 2));
    return TensorStore.create(recipe.pick(1_400_000, 20_000, 1_400_000), limits);
  }

  @SuppressWarnings("deprecation") // Netty still runs a handler on the executor that it is given.
  End accept(Channel channel, @Nullable Tamperer tamperer) {
    settings.configure(channel);
    End end = new End(oracle, channel, newHandler(), tamperer);
    boolean offLoop = wiring == Wiring.PIPELINE_ON_ANOTHER_THREAD;
    channel.pipeline().addLast(offLoop ? Loopback.OTHER_THREAD : null, application.handler());
    end.watchExceptions();
    return end;
  }

  private HurrayHandler newHandler() {
    if (service == null) {
      return sideChannels == null
          ? HurrayHandler.server(settings.options())
          : HurrayHandler.server(settings.options(), sideChannels);
    }
    return sideChannels == null
        ? HurrayHandler.server(settings.options(), service)
        : HurrayHandler.server(settings.options(), sideChannels, service);
  }

  boolean hasSideChannels() {
    return sideChannels != null;
  }

  EndOptions settings() {
    return settings;
  }

  ServingApplication application() {
    return application;
  }

  TensorStore store() {
    return store;
  }

  @Override
  public void close() {
    application.closeStore();
    if (sideChannels != null) {
      sideChannels.close();
    }
  }
}
