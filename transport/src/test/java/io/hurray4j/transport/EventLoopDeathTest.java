package io.hurray4j.transport;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.SelectStrategy;
import io.netty.channel.SelectStrategyFactory;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.Version;
import java.io.IOException;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Path;
import java.util.concurrent.Executor;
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

  /** Returns loops of which the next to poll throws, once {@link #doomed} is set. */
  @SuppressWarnings("deprecation") // Netty 4.1 has no other groups.
  private EventLoopGroup mortalLoops(boolean nio) {
    SelectStrategyFactory mortal =
        () ->
            (selector, hasTasks) -> {
              if (doomed.getAndSet(false)) {
                throw new NoClassDefFoundError("sudden");
              }
              return hasTasks ? selector.get() : SelectStrategy.SELECT;
            };
    if (nio) {
      return new NioEventLoopGroup(2, (Executor) null, SelectorProvider.provider(), mortal);
    }
    return new EpollEventLoopGroup(2, mortal);
  }

  // One loop accepts, and the other has the connection.
  @ParameterizedTest
  @CsvSource({"epoll, 0", "epoll, 1", "nio, 0", "nio, 1"})
  void theServerClosesItsSocketAndItsConnections(String transport, int victim) throws Exception {
    EventLoopGroup loops = mortalLoops(transport.equals("nio"));
    Address address = Fixture.socketIn(directory);
    TransportOptions options = TransportOptions.defaults();
    try (TensorServer server =
            TensorServer.listen(address, options.withEventLoops(loops), ReceivedTensor::close);
        TensorClient client = TensorClient.connect(address, options)) {
      var each = loops.iterator();
      var first = each.next();
      (victim == 0 ? first : each.next()).execute(() -> doomed.set(true));

      // Netty 4.1 logs what killed a loop, and tells its listeners only that it has ended.
      boolean tellsWhy =
          !Version.identify().get("netty-common").artifactVersion().startsWith("4.1.");
      assertThatThrownBy(() -> server.whenClosed().get(30, SECONDS))
          .hasMessageContaining(
              tellsWhy
                  ? "an event loop died of java.lang.NoClassDefFoundError: sudden"
                  : "its event loop was shut down");
      client.whenClosed().get(30, SECONDS);
      assertThat(directory).isEmptyDirectory();
      assertThatThrownBy(() -> TensorClient.connect(address, options))
          .isInstanceOf(IOException.class);
    } finally {
      var unused = loops.shutdownGracefully(0, 1, SECONDS);
    }
  }
}
