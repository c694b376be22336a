package io.hurray4j.transport;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An error that kills an event loop closes its server, which says why. */
@EnabledOnOs(OS.LINUX)
class EventLoopDeathTest {
  private final AtomicBoolean doomed = new AtomicBoolean();

  @TempDir Path directory;

  /** Returns handlers of which the next to poll throws, once {@link #doomed} is set. */
  private IoHandlerFactory mortal(IoHandlerFactory real) {
    return executor -> {
      IoHandler handler = real.newHandler(executor);
      return (IoHandler)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {IoHandler.class},
              (ignored, method, args) -> {
                if (method.getName().equals("run") && doomed.getAndSet(false)) {
                  throw new NoClassDefFoundError("sudden");
                }
                return method.invoke(handler, args);
              });
    };
  }

  // One loop accepts, and the other has the connection.
  @ParameterizedTest
  @CsvSource({"epoll, 0", "epoll, 1", "nio, 0", "nio, 1"})
  void theServerClosesItsSocketAndItsConnections(String transport, int victim) throws Exception {
    boolean nio = transport.equals("nio");
    var loops =
        new MultiThreadIoEventLoopGroup(
            2, mortal(nio ? NioIoHandler.newFactory() : EpollIoHandler.newFactory())) {
          @Override
          public boolean isIoType(Class<? extends IoHandler> type) {
            return type.equals(nio ? NioIoHandler.class : EpollIoHandler.class);
          }
        };
    Address address = Fixture.socketIn(directory);
    TransportOptions options = TransportOptions.defaults();
    try (TensorServer server =
            TensorServer.listen(address, options.withEventLoops(loops), ReceivedTensor::close);
        TensorClient client = TensorClient.connect(address, options)) {
      var each = loops.iterator();
      var first = each.next();
      (victim == 0 ? first : each.next()).execute(() -> doomed.set(true));

      assertThatThrownBy(() -> server.whenClosed().get(30, SECONDS))
          .hasMessageContaining("an event loop died of java.lang.NoClassDefFoundError: sudden");
      client.whenClosed().get(30, SECONDS);
      assertThat(directory).isEmptyDirectory();
      assertThatThrownBy(() -> TensorClient.connect(address, options))
          .isInstanceOf(IOException.class);
    } finally {
      var unused = loops.shutdownGracefully(0, 1, SECONDS);
    }
  }
}
