package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoopGroup;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Of the servers that want one path, one gets it. */
@EnabledOnOs(OS.LINUX)
class SocketPathTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void ofFourServersThatStartAtOnceOneListensAndIsReachable(boolean epoll) throws Exception {
    EventLoopGroup loops = Fixture.loops(epoll, 4);
    fixture.closeLater(() -> loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync());
    TransportOptions options = fixture.serverOptions.withEventLoops(loops);
    Address address = Fixture.socketIn(directory);
    CyclicBarrier together = new CyclicBarrier(4);
    Callable<TensorServer> start =
        () -> {
          together.await();
          return TensorServer.listen(address, options, ReceivedTensor::close);
        };
    try (ExecutorService threads = Executors.newFixedThreadPool(4)) {
      for (int round = 0; round < 100; round++) {
        List<TensorServer> listening = new ArrayList<>();
        for (Future<TensorServer> server : threads.invokeAll(Collections.nCopies(4, start))) {
          if (server.state() == Future.State.SUCCESS) {
            listening.add(fixture.closeLater(server.resultNow()));
          } else {
            assertThat(server.exceptionNow()).hasMessageEndingWith("is in use by another process");
          }
        }
        assertThat(listening).hasSize(1);
        TensorClient.connect(address, options).close();
        listening.getFirst().close();
        assertThat(directory).isEmptyDirectory();
      }
    }
  }

  @Test
  void aServerWaitsForTheDirectorysLockButAStrangerWhoKeepsItDoesNotStopIt() throws Exception {
    Address address = Fixture.socketIn(directory);
    Process holder = new ProcessBuilder("flock", directory.toString(), "cat").start();
    try (var input = holder.outputWriter()) {
      input.append("locked\n").flush();
      assertThat(holder.inputReader().readLine()).isEqualTo("locked");
      long start = System.nanoTime();
      fixture.connect(fixture.listen(address, fixture.serverOptions)).ping().join();
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(5));
    }
    holder.waitFor();
  }
}
