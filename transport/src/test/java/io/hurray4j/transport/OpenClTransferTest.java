package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.contents;
import static io.hurray4j.transport.Fixture.fetched;
import static io.hurray4j.transport.Fixture.random;
import static io.hurray4j.transport.Fixture.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.WouldCopyException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** OpenCL shares no memory between processes, so its tensors are staged through the host. */
@EnabledOnOs(OS.LINUX)
class OpenClTransferTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path directory;
  private TensorServer server;
  private TensorClient client;

  private TransportOptions withOpenCl(TransportOptions options, long limitBytes) {
    try {
      DeviceContext context =
          fixture.closeLater(Device.first(DeviceTag.OPENCL).open("test", limitBytes));
      return TransportOptions.on(options.runtime().with(context));
    } catch (DeviceUnavailableException missing) {
      assumeTrue(System.getProperty("ci") != null, missing.getMessage());
      throw missing;
    }
  }

  @BeforeEach
  void connect() throws IOException {
    TransportOptions serverOptions = withOpenCl(fixture.serverOptions, 16 << 20);
    TensorStore store = fixture.closeLater(TensorStore.create(1 << 30));
    server =
        fixture.closeLater(TensorServer.listen(Fixture.socketIn(directory), serverOptions, store));
    client = fixture.connect(server, withOpenCl(fixture.clientOptions, 64 << 20));
  }

  private Tensor onDevice(MemoryClass memoryClass, byte[] bytes) {
    DeviceBuffer buffer =
        client
            .deviceContext(DeviceTag.OPENCL)
            .allocate(ElementType.UINT8, bytes.length, memoryClass);
    buffer.copyFrom(MemorySegment.ofArray(bytes));
    return fixture.closeLater(Tensor.wrap(ElementType.UINT8, Shape.of(bytes.length), buffer));
  }

  private ReceivedTensor fetchOnDevice() {
    return fixture.closeLater(client.fetch(Fetch.of("k").withDeviceTag(DeviceTag.OPENCL)).join());
  }

  @ParameterizedTest
  @EnumSource(names = {"STANDARD", "HOST_PINNED", "UNIFIED"})
  void eachClassArrivesOnTheDeviceAndSaysWhyItWasCopied(MemoryClass.Named memoryClass) {
    byte[] bytes = random((2 << 20) + 1);
    Receipt receipt = client.put("k", onDevice(memoryClass, bytes)).join();
    assertThat(receipt.path()).isEqualTo(TransferPath.SOCKET);
    assertThat(receipt.copyReason()).contains("OpenCL cannot share memory between processes");

    DeviceBuffer fetched = (DeviceBuffer) fetchOnDevice().tensor().buffers().getFirst();
    assertThat(fetched.memoryClass()).isEqualTo(memoryClass);
    assertThat(Arrays.equals(contents(fetched), bytes)).isTrue();
    assertThat(Arrays.equals(fetched(client, "k"), bytes)).as("fetched to the host").isTrue();
  }

  @Test
  void aLaterHostTensorDoesNotOvertakeOneOnItsWayToTheDevice() {
    var unused = client.put("k", onDevice(MemoryClass.STANDARD, random(4 << 20)));
    unused = client.put("k", fixture.tensor(client.allocator(), random(7)));
    Buffer fetched = fetchOnDevice().tensor().buffers().getFirst();
    assertThat(fetched).isInstanceOf(DeviceBuffer.class);
    assertThat(contents(fetched)).isEqualTo(random(7));
  }

  @Test
  void aReplyThatFindsNoRoomOnTheDeviceDoesNotCountAsDelivered() throws IOException {
    Tensor reply = fixture.tensor(fixture.serverMemory, random(4 << 20));
    CompletableFuture<Boolean> delivered = new CompletableFuture<>();
    fixture.requests =
        request -> {
          var unused = request.whenDelivered().thenAccept(delivered::complete);
          request.respond(reply);
        };
    TensorClient cramped =
        fixture.connect(
            fixture.listen(Fixture.LOOPBACK, withOpenCl(fixture.serverOptions, 1 << 20)),
            withOpenCl(fixture.clientOptions, 1 << 20));

    assertThat(Fixture.refusal(cramped.fetch(Fetch.of("k").withDeviceTag(DeviceTag.OPENCL))).rule())
        .contains(Rule.NO_ROOM);
    assertThat(delivered.join()).isFalse();
  }

  @Test
  void anEmptyBufferArrivesBetweenTwoOthers() {
    DeviceRuntime runtime =
        fixture.clientOptions.runtime().with(client.deviceContext(DeviceTag.OPENCL));
    client
        .put(
            "k",
            fixture.closeLater(
                runtime.materialize(
                    Fixture.withAnEmptyBuffer(DeviceTag.OPENCL, MemoryClass.STANDARD))))
        .join();
    assertThat(fetchOnDevice().tensor().buffers().stream().map(Buffer::byteSize))
        .containsExactly(320L, 0L, 4L);
  }

  @Test
  void whatCannotBeDoneIsRefusedAndTheEarlierValueStays() throws IOException {
    Tensor small = onDevice(MemoryClass.STANDARD, random(7));
    client.put("k", small).join();
    assertThat(refusal(client.put("k", onDevice(MemoryClass.STANDARD, new byte[17 << 20]))).rule())
        .contains(Rule.NO_ROOM);
    assertThatThrownBy(client.put("k", small, AccessPolicy.ZERO_COPY)::join)
        .hasCauseInstanceOf(WouldCopyException.class);
    assertThat(fetched(client, "k")).isEqualTo(random(7));
    TensorClient toCpuServer =
        fixture.connect(fixture.listen(Fixture.LOOPBACK, fixture.serverOptions));
    assertThat(refusal(toCpuServer.put("k", small)))
        .hasMessage("DEVICE_UNAVAILABLE: the peer does not serve device opencl");
  }
}
