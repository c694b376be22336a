package io.hurray4j.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A real server, its clients, and the check that each test leaves no storage behind. */
public final class Fixture implements AfterEachCallback {
  public static final Address LOOPBACK = Address.parse("tcp://127.0.0.1:0");

  public final Allocator serverMemory = Allocator.host("server", 1 << 30);
  public final Allocator clientMemory = Allocator.host("client", 1 << 30);
  public final TransportOptions serverOptions = TransportOptions.on(DeviceRuntime.on(serverMemory));
  public TransportOptions clientOptions = TransportOptions.on(DeviceRuntime.on(clientMemory));
  public final BlockingQueue<ReceivedTensor> inbox = new LinkedBlockingQueue<>();
  public final TensorStore store = TensorStore.create(1 << 29);
  public volatile Consumer<ReceivedTensor> puts = inbox::add;
  public volatile Consumer<TensorRequest> requests = TensorRequest::close;
  private final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();

  public <T extends AutoCloseable> T closeLater(T resource) {
    open.push(resource);
    return resource;
  }

  public TensorServer listen(Address address, TransportOptions options) throws IOException {
    return closeLater(
        TensorServer.listen(
            address, options, tensor -> puts.accept(tensor), request -> requests.accept(request)));
  }

  public TensorServer serve(Address address, TransportOptions options) throws IOException {
    return closeLater(TensorServer.listen(address, options, store));
  }

  public TensorClient connect(TensorServer server) throws IOException {
    return connect(server, clientOptions);
  }

  public TensorClient connect(TensorServer server, TransportOptions options) throws IOException {
    return closeLater(TensorClient.connect(server.address(), options));
  }

  /** Returns a partition of two rows of four bytes; the second row starts at row {@code second}. */
  public List<Tensor> partition(Allocator allocator, long second) {
    Shape whole = Shape.of(2, 4);
    List<Tensor> parts = new ArrayList<>();
    TensorDescriptor head =
        TensorDescriptor.builder(ElementType.UINT8, whole)
            .layout(new Layout.Composite(Composition.PARTITION, 2))
            .build();
    parts.add(Tensor.wrap(head, List.of()));
    for (long row : new long[] {0, second}) {
      TensorDescriptor member =
          TensorDescriptor.builder(ElementType.UINT8, Shape.of(1, 4))
              .shard(new Shard(whole, List.of(row, 0L)))
              .build();
      Bytes bytes = allocator.copyOf(MemorySegment.ofArray(new byte[] {(byte) row, 1, 2, 3}));
      parts.add(closeLater(Tensor.wrap(member, List.of(bytes))));
    }
    return parts;
  }

  /** Fetches a tensor, and returns its first buffer's bytes. */
  public static byte[] fetched(TensorClient client, String key) {
    try (ReceivedTensor received = client.fetch(key).join()) {
      return contents(received.tensor().buffers().getFirst());
    }
  }

  public ReceivedTensor take() throws InterruptedException {
    ReceivedTensor received = inbox.poll(20, TimeUnit.SECONDS);
    assertThat(received).as("a delivered tensor").isNotNull();
    return closeLater(received);
  }

  /** Returns a byte tensor from {@code allocator}, which closes at the end of the test. */
  public Tensor tensor(Allocator allocator, byte[] contents) {
    Bytes bytes = allocator.copyOf(MemorySegment.ofArray(contents));
    return closeLater(Tensor.wrap(ElementType.UINT8, Shape.of(contents.length), bytes));
  }

  public static EventLoopGroup loops(boolean epoll, int count) {
    return loops(epoll, count, new DefaultThreadFactory("test-loop"));
  }

  @SuppressWarnings("deprecation") // Netty 4.1 has no other groups.
  public static EventLoopGroup loops(boolean epoll, int count, ThreadFactory threads) {
    if (epoll) {
      return new EpollEventLoopGroup(count, threads);
    }
    return new NioEventLoopGroup(count, threads);
  }

  public static ChannelHandler initializer(Consumer<Channel> setUp) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        setUp.accept(channel);
      }
    };
  }

  public static Address.Unix socketIn(Path directory) {
    return new Address.Unix(directory.resolve("s").toString());
  }

  /** Returns a descriptor with buffers of 320, 0 and 4 bytes, the empty one aligned to 1. */
  public static TensorDescriptor withAnEmptyBuffer(DeviceTag device, MemoryClass memoryClass) {
    return TensorDescriptor.builder(ElementType.UINT8, Shape.of(0, 2, 8))
        .layout(
            new Layout.BlockPaged(4, 5, 0, Layout.BlockPaged.Role.KEY, OptionalLong.empty(), false))
        .placement(device, SyncMode.PRODUCER_SYNCED, memoryClass)
        .build()
        .withBuffers(handle -> handle.byteSize() == 0 ? handle.withAlignment(1) : handle);
  }

  public static byte[] random(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  public static byte[] contents(Buffer buffer) {
    try (Bytes bytes = buffer.toBytes();
        View view = bytes.read()) {
      return view.segment().toArray(JAVA_BYTE);
    }
  }

  public static long address(Bytes bytes) {
    try (View view = bytes.read()) {
      return view.segment().address();
    }
  }

  /** Waits for what another thread does, and for which there is no future. */
  public static void await(BooleanSupplier condition) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
    while (!condition.getAsBoolean()) {
      assertThat(System.nanoTime()).as("the time waited").isLessThan(deadline);
      Thread.sleep(1);
    }
  }

  public static TransferException refusal(CompletableFuture<?> put) {
    Throwable thrown = catchThrowableOfType(CompletionException.class, put::join);
    assertThat(thrown).hasCauseInstanceOf(TransferException.class);
    return (TransferException) thrown.getCause();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    while (!open.isEmpty()) {
      open.pop().close();
    }
    inbox.forEach(ReceivedTensor::close);
    store.close();
    assertThat(serverMemory.reservedBytes()).as("the server's bytes").isZero();
    assertThat(clientMemory.reservedBytes()).as("the client's bytes").isZero();
    serverMemory.close();
    clientMemory.close();
    if (OS.LINUX.isCurrentOs()) {
      assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain("memfd:hurray4j");
      try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
        assertThat(descriptors.map(Fixture::target)).noneMatch(name -> name.contains("memfd:"));
      }
    }
  }

  private static String target(Path link) {
    try {
      return Files.readSymbolicLink(link).toString();
    } catch (IOException closedMeanwhile) {
      return "";
    }
  }
}
