package io.hurray4j.transport.internal;

import static io.hurray4j.transport.Fixture.contents;
import static io.hurray4j.transport.Fixture.random;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.runtime.Bytes;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Fixture;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DirectReadsTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void largeFramesAreReadStraightIntoTheirStorage(boolean nio) throws Exception {
    boolean epoll = !nio && Epoll.isAvailable();
    EventLoopGroup loop = Fixture.loops(epoll, 1);
    fixture.closeLater(
        (AutoCloseable) () -> loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync());
    AtomicLong readBufferBytes = new AtomicLong();
    ByteBufAllocator counting =
        new AbstractByteBufAllocator(true) {
          @Override
          protected ByteBuf newDirectBuffer(int capacity, int most) {
            readBufferBytes.addAndGet(capacity);
            return Unpooled.directBuffer(capacity, most);
          }

          @Override
          protected ByteBuf newHeapBuffer(int capacity, int most) {
            return newDirectBuffer(capacity, most);
          }

          @Override
          public boolean isDirectBufferPooled() {
            return true;
          }
        };
    ChannelFactory<ServerChannel> channels =
        epoll ? EpollServerSocketChannel::new : NioServerSocketChannel::new;
    SocketAddress bound =
        new ServerBootstrap()
            .group(loop)
            .channelFactory(channels)
            .childOption(ChannelOption.ALLOCATOR, counting)
            .childHandler(
                Fixture.initializer(
                    channel ->
                        channel
                            .pipeline()
                            .addLast(
                                HurrayHandler.server(fixture.serverOptions),
                                new SimpleChannelInboundHandler<ReceivedTensor>(false) {
                                  @Override
                                  protected void channelRead0(
                                      ChannelHandlerContext ctx, ReceivedTensor tensor) {
                                    fixture.inbox.add(tensor);
                                  }
                                })))
            .bind(InetAddress.getLoopbackAddress(), 0)
            .sync()
            .channel()
            .localAddress();
    Address address = new Address.Tcp("127.0.0.1", ((InetSocketAddress) bound).getPort());
    TensorClient client = fixture.closeLater(TensorClient.connect(address, fixture.clientOptions));

    byte[] bytes = random(32 << 20);
    client.put("k", fixture.tensor(client.allocator(), bytes)).join();
    Bytes received = fixture.take().tensor().bytes(0);
    assertThat(Arrays.equals(contents(received), bytes)).isTrue();
    assertThat(readBufferBytes.get())
        .as("all the read buffers together")
        .isLessThan(bytes.length / 8);
    assertThat(received.isUniquelyOwned()).isTrue();
  }
}
