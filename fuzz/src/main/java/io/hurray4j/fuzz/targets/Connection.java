package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.same;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.fuzz.naive.Frame;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransportOptions;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Our end of a connection in memory, with an application that takes whatever arrives. */
final class Connection extends ChannelInboundHandlerAdapter {
  /** What the application was given, and what the peer was sent. */
  record Outcome(List<TensorCopy> delivered, List<Frame> replies) {}

  static final int READ_BYTES = 1 << 14;
  static final OpaqueBytes OUR_BYTES = OpaqueBytes.copyOf("own".repeat(100).getBytes(US_ASCII));

  private static final long MEMORY_BYTES = 64 << 20;
  private static final TensorDescriptor OURS = TensorDescriptor.of(ElementType.INT8, 300);

  private final Allocator memory = Allocator.host("fuzz", MEMORY_BYTES);
  private final TensorStore store = TensorStore.create(MEMORY_BYTES);
  private final UnpooledByteBufAllocator buffers = new UnpooledByteBufAllocator(false);
  private final EmbeddedChannel channel = new EmbeddedChannel();
  private final HurrayHandler handler;
  private final List<TensorCopy> delivered = new ArrayList<>();
  private final List<ReceivedTensor> kept = new ArrayList<>();
  private final List<Future<?>> transfers = new ArrayList<>();
  private final ByteArrayOutputStream sent = new ByteArrayOutputStream();

  Connection(BiFunction<TransportOptions, TensorService, HurrayHandler> end) {
    TensorService service =
        TensorService.builder()
            .asyncMethod("echo", call -> call.respond(noted(call.inputs())))
            .store(store)
            .puts(this::onTensor)
            .requests(Connection::onRequest)
            .build();
    handler = end.apply(TransportOptions.on(DeviceRuntime.on(memory)), service);
    channel.config().setAllocator(buffers);
    channel.freezeTime();
    channel.pipeline().addLast(handler, this);
  }

  /** Has a client fetch two tensors, put one, and begin five operations. */
  Connection withTransfers() {
    transfers.add(channel.write(Fetch.of("a")));
    transfers.add(channel.write(Fetch.of("b")));
    try (Tensor tensor = ours(memory)) {
      transfers.add(channel.writeAndFlush(OutgoingTensor.of("c", tensor)));
    }
    transfers.add(handler.call("echo", NamedTensors.of()).thenAccept(all -> noted(all).close()));
    transfers.add(handler.fetchAll("").thenAccept(all -> noted(all).close()));
    transfers.add(handler.list(""));
    transfers.add(handler.delete("a"));
    transfers.add(handler.whenPresent("a", Duration.ofHours(1)));
    return this;
  }

  /** This call goes inline if a result has offered that. */
  private void callAgain() {
    try (Tensor tensor = ours(memory)) {
      transfers.add(handler.call("echo", NamedTensors.of("x", tensor)));
    }
  }

  private NamedTensors noted(NamedTensors tensors) {
    tensors
        .names()
        .forEach(name -> tensors.parts(name).forEach(part -> delivered.add(copyOf(part))));
    return tensors;
  }

  /** Reads all that the peer sends, closes, and checks that nothing is left. */
  Outcome hear(byte[] wire, Function<byte[], InputStream> splitting) throws IOException {
    // A server cannot answer what a client has yet to ask, so its hello comes alone.
    int pause =
        transfers.isEmpty()
            ? 0
            : Frame.split(wire).stream().mapToInt(Frame::length).findFirst().orElse(0);
    read(splitting.apply(Arrays.copyOf(wire, pause)));
    read(splitting.apply(Arrays.copyOfRange(wire, pause, wire.length)));
    if (!transfers.isEmpty()) {
      callAgain();
    }
    kept.forEach(ReceivedTensor::close);
    List<Frame> replies = replies();
    handler.abort();
    channel.finishAndReleaseAll();
    store.close();

    same("replies are whole messages", sent.size(), replies.stream().mapToInt(Frame::length).sum());
    Checks.check(transfers.stream().allMatch(Future::isDone), "every transfer ends", transfers);
    same("no lease is left", 0L, handler.counters().liveLeases());
    same("no storage is left", 0L, memory.reservedBytes());
    same(
        "no Netty buffer is left",
        0L,
        buffers.metric().usedHeapMemory() + buffers.metric().usedDirectMemory());
    memory.close();
    return new Outcome(delivered, replies);
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object event) {
    onTensor((ReceivedTensor) event);
  }

  private void onTensor(ReceivedTensor tensor) {
    tensor.parts().forEach(part -> delivered.add(copyOf(part)));
    if (tensor.key().equals("a")) {
      kept.add(tensor);
    } else {
      tensor.close();
    }
  }

  private static void onRequest(TensorRequest request) {
    try (request) {
      if (request.key().equals("a")) {
        try (Tensor tensor = ours(request.allocator())) {
          request.respond(tensor);
        }
      }
    }
  }

  private void read(InputStream peer) throws IOException {
    byte[] piece = new byte[READ_BYTES];
    for (int count = peer.read(piece); count >= 0 && channel.isOpen(); count = peer.read(piece)) {
      channel.writeInbound(buffers.buffer(count).writeBytes(piece, 0, count));
    }
  }

  private List<Frame> replies() {
    channel.runPendingTasks();
    channel.checkException();
    for (ByteBuf bytes = channel.readOutbound(); bytes != null; bytes = channel.readOutbound()) {
      sent.writeBytes(ByteBufUtil.getBytes(bytes));
      bytes.release();
    }
    return Frame.split(sent.toByteArray());
  }

  private static Tensor ours(Allocator allocator) {
    Bytes bytes = allocator.allocate(300, 64);
    try (View view = bytes.write()) {
      view.segment().copyFrom(MemorySegment.ofArray(OUR_BYTES.toArray()));
    }
    return Tensor.wrap(OURS, List.of(bytes));
  }

  private static TensorCopy copyOf(Tensor tensor) {
    List<OpaqueBytes> buffers = new ArrayList<>();
    while (buffers.size() < tensor.buffers().size()) {
      try (View view = tensor.bytes(buffers.size()).read(JAVA_BYTE, AccessPolicy.ZERO_COPY)) {
        buffers.add(OpaqueBytes.copyOf(view.segment().toArray(JAVA_BYTE)));
      }
    }
    return new TensorCopy(tensor.descriptor(), buffers);
  }
}
