package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A server with no side channel, as one that knows only the specification. */
@EnabledOnOs(OS.LINUX)
class UnixSocketTransferTest extends TransferContract {
  @Override
  TensorServer listen(TransportOptions options) throws IOException {
    return fixture.listen(Fixture.socketIn(directory), options.withSharedMemory(false));
  }

  @Override
  TransferPath path() {
    return TransferPath.SOCKET;
  }

  @Test
  void theSocketFilesArePrivateAndGoWithTheServer() throws IOException {
    try (TensorServer unused = fixture.listen(Fixture.socketIn(directory), fixture.serverOptions)) {
      for (String name : List.of("s", "s.fd")) {
        assertThat(
                PosixFilePermissions.toString(
                    Files.getPosixFilePermissions(directory.resolve(name))))
            .isEqualTo("rw-------");
      }
    }
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void listeningReplacesOnlyADeadSocket() throws IOException {
    Path path = Files.writeString(directory.resolve("s"), "precious");
    assertThatThrownBy(() -> listen(fixture.serverOptions)).hasMessageContaining("exists already");
    assertThat(path).hasContent("precious");
    Files.delete(path);

    try (ServerSocketChannel other = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      other.bind(UnixDomainSocketAddress.of(path));
      assertThatThrownBy(() -> listen(fixture.serverOptions)).hasMessageContaining("in use");
    }
    assertThat(path).exists();
    assertThat(connect().counters().socketBytes()).isPositive();
  }

  @Test
  void pinnedMemoryArrivesPinned() throws Exception {
    TensorDescriptor pinned =
        TensorDescriptor.builder(ElementType.UINT8, Shape.of(10))
            .placement(DeviceTag.CPU, SyncMode.PRODUCER_SYNCED, MemoryClass.HOST_PINNED)
            .build();
    connect()
        .put("k", fixture.closeLater(fixture.clientOptions.runtime().materialize(pinned)))
        .join();
    assertThat(fixture.take().tensor().bytes(0).handle().memoryClass())
        .isEqualTo(MemoryClass.HOST_PINNED);
  }
}
