package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.WouldCopyException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class TcpTransferTest extends TransferContract {
  private static final Address LOOPBACK = Fixture.LOOPBACK;

  @Override
  TensorServer listen(TransportOptions options) throws IOException {
    return fixture.listen(LOOPBACK, options);
  }

  @Override
  TransferPath path() {
    return TransferPath.SOCKET;
  }

  @Test
  void aZeroCopyPutFailsWithTheReason() throws Exception {
    TensorClient client = connect();
    Tensor tensor = fixture.tensor(client.allocator(), random(10));
    assertThatThrownBy(client.put("k", tensor, AccessPolicy.ZERO_COPY)::join)
        .hasCauseInstanceOf(WouldCopyException.class)
        .hasMessageContaining("not a Unix socket");
  }

  @Test
  void aMappedFileAndALazyOneAreSent() throws Exception {
    TensorClient client = connect();
    Path file = Files.write(directory.resolve("f"), random(9000));
    for (Bytes bytes : List.of(Bytes.mapFile(file, 0, 9000), Bytes.lazyFile(file, 0, 9000))) {
      client
          .put("k", fixture.closeLater(Tensor.wrap(ElementType.UINT8, Shape.of(9000), bytes)))
          .join();
      assertThat(Fixture.contents(fixture.take().tensor().bytes(0))).isEqualTo(random(9000));
    }
  }

  @Test
  void theApplicationCanRefuseATensor() throws Exception {
    TensorServer server =
        fixture.closeLater(
            TensorServer.listen(
                LOOPBACK, fixture.serverOptions, tensor -> tensor.refuse("no\u001b[2J")));
    TensorClient client = fixture.connect(server);
    assertThat(Fixture.refusal(client.put("k", fixture.tensor(client.allocator(), random(9)))))
        .hasMessage("TENSOR_REFUSED: no\\u001b[2J");
  }

  @Test
  void aPrivateTagIsNotSentWithoutAgreement() throws Exception {
    TensorDescriptor descriptor =
        TensorDescriptor.of(ElementType.Private.integer(0xF0, 8, true), 1);
    Tensor tensor = fixture.closeLater(Tensor.wrap(descriptor, List.of(Bytes.allocate(1))));
    TensorServer server = listen(fixture.serverOptions.withPrivateTags(true));
    assertThat(Fixture.refusal(fixture.connect(server).put("k", tensor)).rule())
        .contains(Rule.PRIVATE_NOT_AGREED);
    TransportOptions agreed = fixture.clientOptions.withPrivateTags(true);
    fixture.closeLater(TensorClient.connect(server.address(), agreed)).put("k", tensor).join();
    assertThat(fixture.take().tensor().descriptor()).isEqualTo(descriptor);
  }

  @Test
  void aServerThatNeverAnswersTimesOut() throws IOException {
    try (ServerSocketChannel silent =
        ServerSocketChannel.open()
            .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))) {
      Address address = new Address.Tcp("127.0.0.1", silent.socket().getLocalPort());
      TransportOptions options = fixture.clientOptions.withHandshakeTimeout(Duration.ofMillis(200));
      assertThatThrownBy(() -> TensorClient.connect(address, options))
          .hasMessage(
              "could not connect to "
                  + address
                  + ": CONNECTION_STALLED: the handshake took more than 200 ms");
    }
  }

  @Test
  void addressesPrintAsTheyParse() {
    for (String text :
        List.of(
            "unix:/tmp/a b",
            "unix:@x",
            "tcp://localhost:80",
            "tcp://[::1]:0",
            "tls://localhost:443")) {
      assertThat(Address.parse(text)).hasToString(text);
    }
    for (String text :
        List.of("", "unix:", "tcp://host", "tcp://h:65536", "unix:" + "x".repeat(105))) {
      assertThatThrownBy(() -> Address.parse(text)).hasMessageContaining("it must");
    }
  }
}
