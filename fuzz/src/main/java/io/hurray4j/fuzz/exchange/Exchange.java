package io.hurray4j.fuzz.exchange;

import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.transport.HurrayHandler;
import io.netty.channel.Channel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A server and its clients, the steps that an input makes them take, and how it must all end. */
final class Exchange {
  private static final int MOST_STEPS = 48;

  /** One client's verbs. */
  private record Party(ApplicationVerbs application, StoreVerbs store) {}

  private final Stage stage;
  private final Recipe recipe;
  private final Oracle oracle;
  private final Loopback loopback;
  private final Strangers strangers = new Strangers();
  private final Shortage shortage = new Shortage();
  private final Server server;
  private final EndOptions clientSettings;
  private final boolean tampers;
  private final boolean drains;
  private final boolean offersInline;
  private final List<End> ends = new ArrayList<>();
  private final List<Party> parties = new ArrayList<>();

  Exchange(Stage stage, Loopback loopback) throws IOException {
    this.loopback = loopback;
    this.stage = stage;
    this.recipe = stage.recipe();
    this.oracle = stage.oracle();
    this.tampers = recipe.oneIn(3);
    Recipe last = recipe.fromEnd();
    this.drains = !last.oneIn(4);
    this.offersInline = last.oneIn(3);
    this.server = new Server(recipe, oracle, stage.specimens(), stage.homes(), loopback);
    this.clientSettings = new EndOptions(recipe, oracle);
  }

  void run() {
    loopback.listen(channel -> ends.add(server.accept(channel, newTamperer())));
    for (long left = server.hasSideChannels() ? recipe.pick(0, 0, 0, 1, 2) : 0; left > 0; left--) {
      strangers.add(recipe, loopback.address());
    }
    for (long clients = recipe.pick(1, 1, 2); clients > 0; clients--) {
      var unused = loopback.connect(this::addClient);
    }
    if (recipe.oneIn(3)) {
      parties.getFirst().store.preload();
    }
    if (!recipe.oneIn(6)) {
      loopback.settle(); // Otherwise the first steps come during the handshake.
    }
    if (server.store().maxBytes() < 2 * Specimen.LARGE_BYTES && recipe.oneIn(3)) {
      parties.getFirst().store.churn();
    }
    for (int left = MOST_STEPS; left > 0 && recipe.hasMore() && !oracle.hasFinding(); left--) {
      step();
    }
    if (drains) {
      drain();
    }
  }

  private @Nullable Tamperer newTamperer() {
    return tampers || offersInline ? new Tamperer(offersInline) : null;
  }

  private void addClient(Channel channel) {
    clientSettings.configure(channel);
    HurrayHandler handler = HurrayHandler.client(clientSettings.options());
    End end = new End(oracle, channel, handler, newTamperer());
    Client client = new Client(end, recipe, oracle, stage.specimens(), stage.homes());
    ends.add(end);
    parties.add(
        new Party(
            new ApplicationVerbs(client, stage, server.application()),
            new StoreVerbs(client, server, stage, "client " + parties.size() + "/")));
  }

  private void step() {
    switch (recipe.below(32)) {
      case 0, 1, 2 -> loopback.settle();
      case 3, 4 -> setTrapOrSettle();
      case 5, 6, 7 -> loopback.turn();
      case 8, 9, 10 -> recipe.pick(parties).store.put();
      case 11, 12 -> recipe.pick(parties).store.fetch();
      case 13, 14 -> recipe.pick(parties).store.putAll();
      case 15 -> recipe.pick(parties).store.fetchAll();
      case 16 -> recipe.pick(parties).store.list();
      case 17 -> recipe.pick(parties).store.delete();
      case 18 -> recipe.pick(parties).store.await();
      case 19, 20 -> recipe.pick(parties).application.put();
      case 21 -> recipe.pick(parties).application.fetch();
      case 22, 23 -> call();
      case 24 -> stage.transfers().cancel(recipe.below(4));
      case 25 -> stage.specimens().release(recipe.below(8));
      case 26 -> server.application().answerDeferred(recipe.below(4));
      case 27 -> recipe.pick(ends).pace(recipe);
      case 28, 29 -> setTrapOrSettle();
      case 30 -> rareVerb();
      default -> disturb();
    }
  }

  // The first call only makes the agreement, so more follow it.
  private void call() {
    ApplicationVerbs application = recipe.pick(parties).application;
    application.call();
    for (int left = offersInline ? recipe.below(4) : 0; left > 0; left--) {
      loopback.settle();
      application.call();
    }
  }

  private void setTrapOrSettle() {
    if (tampers) {
      recipe.pick(ends).setTrap(recipe);
    } else {
      loopback.settle();
    }
  }

  private void rareVerb() {
    switch (recipe.below(8)) {
      case 4 -> recipe.pick(parties).store.replaceAll();
      case 5 -> recipe.pick(parties).store.fetchNewer();
      case 6 -> recipe.pick(parties).application.putMany();
      case 7 -> recipe.pick(parties).store.churn();
      default -> ping(recipe.pick(ends).handler());
    }
  }

  private void ping(HurrayHandler handler) {
    var unused = stage.transfers().add("ping", handler.ping(), time -> time);
    var unusedToo = stage.transfers().add("room to send", handler.whenWritable(), ignored -> true);
  }

  private void disturb() {
    switch (recipe.below(8)) {
      case 0, 1, 2 -> recipe.pick(ends).close(recipe);
      case 3, 4 -> shortage.begin(recipe, oracle);
      case 5, 6 -> {
        oracle.excuseClosing();
        for (long periods = recipe.pick(1, 6); periods > 0; periods--) {
          loopback.advanceClock(16);
          loopback.turn();
        }
      }
      default -> server.application().closeStore();
    }
  }

  /** Lets everything finish. Between honest ends it must, with the connections still open. */
  private void drain() {
    shortage.close();
    ends.forEach(end -> end.channel().config().setAutoRead(true));
    if (oracle.isTampered()) {
      loopback.settle();
      return;
    }
    awaitNone(
        "every transfer is answered",
        () -> {
          server.application().answerAll();
          if (clientSettings.letsFewTransfersWait()) {
            stage.transfers().cancelWaiting();
          }
          return stage.transfers().overdue();
        });
    await(
        "every lease ends once its tensor is closed",
        () -> {
          server.application().answerAll();
          stage.specimens().releaseAll();
          return liveLeases() == 0;
        });
    await("a reply's delivery becomes known", server.application()::knowsEveryDelivery);
  }

  private long liveLeases() {
    return ends.stream().mapToLong(end -> end.handler().counters().liveLeases()).sum();
  }

  /** Closes the connections, and checks the store's history and that nothing is left. */
  void finish() {
    oracle.excuseClosing();
    shortage.close();
    loopback.closeChannels();
    Loopback.awaitOtherThread();
    server.application().answerAll();
    awaitNone("every transfer ends with its connection", stage.transfers()::unfinished);
    await("a reply's delivery becomes known", server.application()::knowsEveryDelivery);
    oracle.guard(() -> parties.forEach(party -> party.store.check()));
    server.close();
    strangers.close();
    stage.specimens().releaseAll();

    await("no lease is left", () -> liveLeases() == 0);
    await("no Netty buffer is left", () -> loopback.bufferBytes() == 0);
    await("no tensor of the application's is held", () -> stage.homes().liveCount() == 0);
    for (EndOptions settings : List.of(server.settings(), clientSettings)) {
      await("no storage is left", () -> settings.memory().reservedBytes() == 0);
    }
    await("the store's memory is freed", () -> server.store().allocator().reservedBytes() == 0);
  }

  void await(String property, BooleanSupplier condition) {
    oracle.check(loopback.await(() -> condition.getAsBoolean() || oracle.hasFinding()), property);
  }

  /** Waits for as long as they become fewer, which for a thousand may take a busy machine long. */
  private void awaitNone(String property, Supplier<List<String>> remaining) {
    boolean none;
    int before;
    do {
      before = remaining.get().size();
      none = loopback.await(() -> remaining.get().isEmpty() || oracle.hasFinding());
    } while (!none && remaining.get().size() < before);
    oracle.check(none, property, remaining.get());
  }

  void stop() {
    if (!oracle.hasFinding()) {
      stage.homes().close();
      server.settings().memory().close();
      clientSettings.memory().close();
    }
  }
}
