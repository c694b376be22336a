package io.hurray4j.benchmarks.transfer;

import io.hurray4j.benchmarks.transfer.HurrayReceiver.Duty;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.TransportOptions;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Connections on one event loop, each of which always has one handoff under way. */
final class BusyConnections {
  private final List<HurrayHandler> handlers;
  private final TensorDescriptor descriptor;

  BusyConnections(Address.Unix address, Load load) {
    boolean hasRings = load.kind() == Load.Kind.BUSY;
    this.handlers = Stream.generate(() -> connect(address, hasRings)).limit(load.items()).toList();
    this.descriptor = Tensors.describe(load);
  }

  private static HurrayHandler connect(Address.Unix address, boolean hasRings) {
    HurrayHandler handler = HurrayHandler.client(TransportOptions.defaults().withPolling(true));
    Loop.connect(
        EpollDomainSocketChannel::new,
        Loop.unix(address.path()),
        new ChannelInitializer<>() {
          @Override
          protected void initChannel(Channel channel) {
            if (!hasRings) { // Events skip this handler, so it costs nothing but the rings.
              channel.pipeline().addLast(new ChannelHandlerAdapter() {});
            }
            channel.pipeline().addLast(handler);
          }
        });
    handler.whenReady().join();
    return handler;
  }

  /** Returns the nanoseconds until each connection has made {@code count} handoffs. */
  long time(int count) {
    long start = System.nanoTime();
    handlers.stream()
        .map(handler -> Window.start(1, count, () -> put(handler)))
        .toList()
        .forEach(CompletableFuture::join);
    return System.nanoTime() - start;
  }

  private CompletableFuture<?> put(HurrayHandler handler) {
    try (Tensor tensor = Tensors.unnumbered(handler.allocator(), descriptor)) {
      return handler.put(
          OutgoingTensor.of(Duty.CHECK_UNNUMBERED.name(), tensor, AccessPolicy.ZERO_COPY));
    }
  }
}
