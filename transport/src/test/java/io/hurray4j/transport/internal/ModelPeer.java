package io.hurray4j.transport.internal;

import static io.hurray4j.transport.internal.Frames.data;
import static io.hurray4j.transport.internal.Frames.end;
import static io.hurray4j.transport.internal.Frames.envelope;
import static io.hurray4j.transport.internal.Frames.frame;
import static io.hurray4j.transport.internal.Frames.join;
import static io.hurray4j.transport.internal.Frames.put;
import static io.hurray4j.transport.internal.Frames.reply;
import static io.hurray4j.transport.internal.Frames.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import io.hurray4j.transport.Call;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.Fixture;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.SessionPropertyTest.Step;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.connection.Delivery;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.service.Methods;
import io.hurray4j.transport.internal.service.Service;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.store.Store;
import io.hurray4j.transport.internal.store.StoreService;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.unix.SideChannelSource;
import io.hurray4j.transport.internal.verb.ClientStream;
import io.hurray4j.transport.internal.verb.FetchVerb;
import io.hurray4j.transport.internal.verb.OperationVerb;
import io.hurray4j.transport.internal.verb.PutVerb;
import io.hurray4j.transport.internal.wire.FrameDecoder;
import io.hurray4j.transport.internal.wire.Message;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.stream.IntStream;

/** The peer and the application of one session, which keeps its own account of every lease. */
final class ModelPeer implements Link, SideChannel, SideChannelSource {
  private static final List<Envelope.Kind> OPERATIONS =
      List.of(
          Envelope.Kind.CALL,
          Envelope.Kind.PUT_ALL,
          Envelope.Kind.CALL,
          Envelope.Kind.FETCH_ALL,
          Envelope.Kind.LIST,
          Envelope.Kind.DELETE,
          Envelope.Kind.WAIT,
          Envelope.Kind.REPLACE_ALL,
          Envelope.Kind.FETCH_NEWER,
          Envelope.Kind.LIST_HOLDERS);
  final Set<String> seen = new HashSet<>();

  private final boolean isClient;
  private final Allocator dedicated;
  private final ConnectionMetrics meter = new ConnectionMetrics(MetricsGroup.PROCESS);
  private final Session session;
  private final FrameDecoder decoder;
  private final Queue<Arrival> arrivals = new ArrayDeque<>();
  private final Set<Long> lentToSession = new HashSet<>();
  private final List<Long> lentBySession = new ArrayList<>();
  private final Set<Long> everLentBySession = new HashSet<>();
  private final List<ReceivedTensor> held = new ArrayList<>();
  private final List<TensorRequest> requests = new ArrayList<>();
  private final List<Call> calls = new ArrayList<>();
  private final List<NamedTensors> results = new ArrayList<>();
  private final Store store = new Store(6, Limits.defaults());
  private final List<Transfer<?>> transfers = new ArrayList<>();
  private final List<Integer> streams = new ArrayList<>();
  private final List<Throwable> faults = new ArrayList<>();
  private long lastLease;
  private long lastSegment;
  private boolean hasRoom = true;
  private boolean refusing;

  ModelPeer(boolean isClient, Allocator memory, Allocator dedicated) throws IOException {
    this.isClient = isClient;
    this.dedicated = dedicated;
    Limits limits = Limits.defaults().withMaxOpenStreams(4).withMaxLeases(6).withMaxSegments(3);
    Connection connection =
        new Connection(
            this, TransportOptions.on(DeviceRuntime.on(memory)).withLimits(limits), meter);
    Methods methods = new Methods(Map.of(), Map.of("k0", this::hold), null, null, 1, 0);
    session =
        new Session(
            connection,
            this,
            isClient ? null : new Service(methods, new StoreService(store), null, null));
    decoder = new FrameDecoder(4096, connection.heap(), session::onMessage);
    session.start();
    feed(frame(isClient ? 2 : 1, 1, 1, 4096, 0L, "0000 0000"), envelope(1, 1));
    newSegment();
  }

  void take(Step step) throws IOException {
    int choice = step.choice();
    // A client numbers its own streams, so aim at the latest of them.
    int id =
        isClient && step.stream() >= 2 && !streams.isEmpty()
            ? streams.get(Math.max(0, streams.size() + 1 - step.stream()))
            : step.stream();
    byte[] begin = isClient ? reply(id, 2) : put(id, 2);
    switch (step.kind()) {
      case WHOLE_BY_DATA -> feed(begin, data(id, 0, "0707"), end(id));
      case WHOLE_BY_LOCATOR -> feed(begin, locate(id, 1, 0, 0), end(id));
      case WHOLE_DEDICATED -> feed(begin, locate(id, newSegment(), 0, 1), end(id));
      case BEGIN -> feed(begin);
      case BEGIN_COMPOSITE -> {
        byte[] head =
            TensorDescriptor.builder(ElementType.UINT8, Shape.of(2))
                .layout(new Layout.Composite(Composition.GROUP, 1 + choice % 2))
                .build()
                .encode();
        feed(
            isClient ? frame(4, id, head, 0L, 0, 1) : frame(7, id, 1, "6b", head.length, head, 0L),
            end(id));
      }
      case DATA -> feed(data(id, choice % 3, "07".repeat(choice / 4)));
      case END -> feed(end(id));
      case LOCATE -> feed(locate(id, choice % 4, choice / 4 * 2048L + choice % 2, choice / 12));
      case ACK -> feed(frame(8, id));
      case ERROR -> feed(frame(9, id, choice, 0));
      case REQUEST -> feed(request(id, "00", choice == 0 ? 3 : 64, 0));
      case SEGMENT -> newSegment();
      case RETIRE -> feed(envelope(1, 4, 4, choice));
      case RELEASE ->
          release(
              lentBySession.isEmpty() ? 0 : lentBySession.get(choice % lentBySession.size()), 0);
      case RELEASE_ANY -> release(choice % 8, choice / 8);
      case GARBAGE -> feed(frame(choice == 15 ? 0xF0 : choice, id, "ff".repeat(1 + choice % 3)));
      case SEND -> sendTensor(choice);
      case FETCH -> {
        Transfer<ReceivedTensor> fetch =
            session.submit(new FetchVerb.Outbound(Fetch.of("k" + choice % 2)));
        transfers.add(fetch);
        var unused = fetch.thenAccept(this::hold);
      }
      case CANCEL -> {
        if (!requests.isEmpty()) {
          requests.removeFirst().close();
        } else if (!transfers.isEmpty()) {
          transfers.get(choice % transfers.size()).cancel(false);
        }
      }
      case CLOSE_TENSOR -> {
        if (!held.isEmpty()) {
          held.remove(choice % held.size()).close();
        }
      }
      case TOGGLE_ROOM -> hasRoom = choice > 3;
      case TOGGLE_REFUSING -> refusing = choice < 4;
      case WHOLE_OPERATION -> {
        if (isClient) {
          ask(choice);
          session.poll();
        }
        int latest = isClient && !streams.isEmpty() ? streams.getLast() : id;
        feed(operation(latest, choice));
        IntStream.range(0, choice % 3).forEach(i -> feed(namedTensor(latest, i + choice)));
      }
      case BEGIN_OPERATION -> feed(operation(id, choice));
      case NAMED_TENSOR -> feed(namedTensor(id, choice));
      case NAME -> feed(name(id, choice));
      case ASK -> ask(choice);
      case ANSWER -> answer(choice);
    }
    session.poll();
  }

  /** Returns the envelope that begins an operation, or for a client its result. */
  private byte[] operation(int id, int choice) {
    Envelope.Builder header =
        Envelope.newBuilder()
            .setKind(isClient ? Envelope.Kind.RESULT : OPERATIONS.get(choice % OPERATIONS.size()))
            .setName(choice == 14 ? "k1" : "k0")
            .setCount(choice % 3);
    return frame(0xF0, id, header.build().toByteArray());
  }

  private static byte[] name(int id, int choice) {
    Envelope name =
        Envelope.newBuilder().setKind(Envelope.Kind.NAME).setName("k" + choice % 5).build();
    return frame(0xF0, id, name.toByteArray());
  }

  private byte[] namedTensor(int id, int choice) {
    byte[] bytes = choice % 2 == 0 ? data(id, 0, "0707") : locate(id, 1, 0, 0);
    return join(name(id, choice), reply(id, 2), bytes, end(id));
  }

  private void ask(int choice) {
    try (NamedTensors inputs =
        NamedTensors.of(
            "x", Tensor.allocate(session.allocator(), ElementType.UINT8, Shape.of(2)))) {
      ClientStream<?> operation =
          switch (choice % 8) {
            case 0 -> OperationVerb.putAll(inputs);
            case 1 -> OperationVerb.fetchAll("", DeviceTag.CPU);
            case 2 -> OperationVerb.list("", null);
            case 3 -> OperationVerb.delete("k0");
            default -> OperationVerb.call("k0", inputs, null, null);
          };
      Transfer<?> asked = session.submit(operation);
      transfers.add(asked);
      var unused =
          asked.thenAccept(
              result -> {
                if (result instanceof NamedTensors outputs) {
                  results.add(outputs);
                  note("got a group");
                }
              });
    }
  }

  private void answer(int choice) {
    if (!results.isEmpty()) {
      results.removeFirst().close();
    } else if (!calls.isEmpty() && choice < 4) {
      calls.removeFirst().fail("no");
    } else if (!calls.isEmpty()) {
      Call call = calls.removeLast();
      call.respond(
          choice < 8
              ? call.inputs()
              : NamedTensors.of(
                  "y", Tensor.allocate(call.allocator(), ElementType.UINT8, Shape.of(2))));
    }
  }

  private void hold(Call call) {
    calls.add(call);
    note("got a group");
  }

  private void closeAll() {
    held.forEach(ReceivedTensor::close);
    results.forEach(NamedTensors::close);
    calls.forEach(call -> call.fail("it is over"));
  }

  private void sendTensor(int choice) {
    if (choice % 4 == 3 && !held.isEmpty()) {
      offer(held.getLast().parts(), choice);
      return;
    }
    Allocator from =
        choice % 4 == 0 ? dedicated : choice % 4 == 1 ? Allocator.global() : session.allocator();
    try (Tensor tensor = Tensor.wrap(ElementType.UINT8, Shape.of(2), from.allocate(2))) {
      offer(List.of(tensor), choice);
    }
  }

  private void offer(List<Tensor> parts, int choice) {
    if (requests.isEmpty()) {
      transfers.add(
          session.submit(new PutVerb.Outbound("k" + choice / 8, parts, AccessPolicy.ALLOW_COPY)));
    } else {
      requests.removeLast().respond(parts);
    }
  }

  private long newSegment() throws IOException {
    Memfd.Created segment = Memfd.create(4096);
    segment.memory().fill((byte) 7);
    Mappings.unmap(segment.memory());
    arrivals.add(new Arrival(++lastSegment, segment.descriptor()));
    return lastSegment;
  }

  private byte[] locate(int stream, long segment, long offset, int isDedicated) {
    lentToSession.add(++lastLease);
    return envelope(stream, 2, 3, lastLease, 4, segment, 5, offset, 9, isDedicated);
  }

  private void release(long first, int more) {
    for (long id = first; id <= first + more && lentBySession.remove((Long) id); id++) {
      note("was released");
    }
    feed(envelope(1, 3, 3, first, 10, more));
  }

  private void feed(Object... frames) {
    decoder.decode(Unpooled.wrappedBuffer(join(frames)));
  }

  private void hold(ReceivedTensor received) {
    held.add(received);
    note("got " + received.path());
  }

  private void note(String what) {
    seen.add((isClient ? "client " : "server ") + what);
  }

  void check() {
    assertThat(faults).isEmpty();
    assertThat(meter.read().liveLeases()).isEqualTo(lentToSession.size() + lentBySession.size());
    held.forEach(received -> checkContents(received.parts()));
    calls.forEach(
        call -> OperationVerb.partsOf(call.inputs()).values().forEach(this::checkContents));
    results.forEach(result -> OperationVerb.partsOf(result).values().forEach(this::checkContents));
    store.readAll("", (stored, version) -> stored.values().forEach(this::checkContents));
  }

  private void checkContents(List<Tensor> parts) {
    Composites.requireWhole(parts);
    parts.forEach(
        part ->
            part.buffers()
                .forEach(buffer -> assertThat(Fixture.contents(buffer)).containsExactly(7, 7)));
  }

  /** Ends every stream and closes every tensor, after which no lease may be left. */
  void windDown() {
    transfers.forEach(transfer -> transfer.cancel(false));
    session.poll();
    IntStream.range(0, 6).forEach(id -> feed(frame(9, id, 6, 0)));
    closeAll();
    List.copyOf(lentBySession).forEach(id -> release(id, 0));
    session.poll();
    assertThat(lentToSession).as("leases never released").isEmpty();
    assertThat(meter.read().liveLeases()).isZero();
  }

  void disconnect() {
    session.end(new IOException("cut off"));
    assertThat(faults).isEmpty();
    assertThat(transfers).allMatch(Transfer::isDone);
    assertThat(meter.read().liveLeases()).isZero();
    assertThat(session.sendWindow().whenRoom()).isDone();
    closeAll();
    store.close();
    assertThat(store.allocator().reservedBytes()).isZero();
  }

  @Override
  public void send(Message message) {
    switch (message) {
      case Message.Data data -> data.bytes().release();
      case Message.Put ignored -> streams.add(message.streamId());
      case Message.Request ignored -> streams.add(message.streamId());
      case Message.Enveloped(int id, Envelope envelope)
          when OPERATIONS.contains(envelope.getKind()) ->
          streams.add(id);
      case Message.Enveloped(int ignored, Envelope envelope)
          when envelope.getKind() == Envelope.Kind.LOCATE -> {
        assertThat(everLentBySession.add(envelope.getLeaseId())).isTrue();
        lentBySession.add(envelope.getLeaseId());
        note("lent");
      }
      case Message.Enveloped(int ignored, Envelope envelope)
          when envelope.getKind() == Envelope.Kind.RELEASE -> {
        for (long i = 0; i <= envelope.getMoreLeases(); i++) {
          assertThat(lentToSession.remove(envelope.getLeaseId() + i)).as("a live lease").isTrue();
        }
        note("released");
      }
      default -> {}
    }
  }

  @Override
  public void deliver(Delivery event) {
    switch (event) {
      case ReceivedTensor received when refusing -> received.refuse("no");
      case ReceivedTensor received -> hold(received);
      default -> requests.add((TensorRequest) event);
    }
    event.delivered();
  }

  @Override
  public Peer peer() {
    return new Peer(1, OptionalLong.empty(), OptionalLong.empty(), Optional.empty());
  }

  @Override
  public boolean send(long segmentId, int descriptor) {
    assertThat(descriptor).isNotNegative();
    return hasRoom;
  }

  @Override
  public Arrival receive() {
    return arrivals.poll();
  }

  @Override
  public void close() {
    arrivals.forEach(arrival -> Libc.close(arrival.descriptor()));
  }

  @Override
  public void close(Throwable cause) {
    faults.add(cause);
  }

  @Override
  public SideChannel openSideChannel(byte[] token) {
    return this;
  }

  @Override
  public SideChannel claimSideChannel(byte[] token) {
    return this;
  }

  @Override
  public boolean isWritable() {
    return true;
  }

  @Override
  public boolean isLocal() {
    return true;
  }

  @Override
  public void wake() {}

  @Override
  public void wakeLater() {}

  @Override
  public void ready() {}
}
