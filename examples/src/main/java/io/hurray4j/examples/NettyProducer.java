package io.hurray4j.examples;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.TransportOptions;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.unix.DomainSocketAddress;
import java.nio.FloatBuffer;
import java.util.concurrent.TimeUnit;

/** Hands three tensors to {@link NettyConsumer}, from a Netty pipeline of its own. */
public final class NettyProducer {
  private NettyProducer() {}

  /** Takes the socket's path. */
  public static void main(String[] args) throws InterruptedException {
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    try {
      HurrayHandler hurray = HurrayHandler.client(TransportOptions.defaults());
      Channel channel =
          new Bootstrap()
              .group(loop)
              .channel(EpollDomainSocketChannel.class)
              .handler(hurray)
              .connect(new DomainSocketAddress(args[0]))
              .sync()
              .channel();
      hurray.whenReady().join();
      for (int batch = 1; batch <= 3; batch++) {
        // Memory from the connection's own allocator crosses with no copy.
        Bytes bytes = hurray.allocator().allocate(512 * 512 * Float.BYTES);
        try (Tensor tensor = Tensor.wrap(ElementType.FLOAT32, Shape.of(512, 512), bytes)) {
          try (View view = bytes.write(AccessPolicy.ZERO_COPY)) {
            FloatBuffer floats = view.byteBuffer().asFloatBuffer();
            while (floats.hasRemaining()) {
              floats.put(batch);
            }
          }
          // The write completes when the consumer has accepted the tensor.
          channel.writeAndFlush(OutgoingTensor.of("batch", tensor, AccessPolicy.ZERO_COPY)).sync();
        }
      }
      Counters counters = hurray.counters();
      System.out.println(
          counters.bytesSent().get(TransferPath.SHARED_MEMORY)
              + " bytes shared, "
              + counters.socketBytes()
              + " through the socket");
    } finally {
      loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
    }
  }
}
