package io.hurray4j.benchmarks.transfer;

import io.hurray4j.codec.BufferHandle;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Bare bytes on a blocking {@link SocketChannel}, between direct buffers. Each round opens with
 * whether it is a stream, its size and its count. The receiver reads every tensor and answers it
 * with a byte; in a stream it checks last words, and answers once.
 */
public final class SocketEnds implements Ends {
  private final Map<Integer, List<MemorySegment>> prepared = new HashMap<>();
  private final ByteBuffer header = ByteBuffer.allocateDirect(3 * Integer.BYTES);
  private final ByteBuffer answer = ByteBuffer.allocateDirect(1);

  @Override
  public String listen() throws IOException {
    ServerSocketChannel server =
        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    Congestion.apply();
    Thread.ofPlatform().start(() -> receive(server));
    return Integer.toString(server.socket().getLocalPort());
  }

  private void receive(ServerSocketChannel server) {
    try (SocketChannel channel = server.accept()) {
      channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
      while (read(channel, header)) {
        boolean stream = header.getInt(0) != 0;
        MemorySegment target = tensors(header.getInt(Integer.BYTES)).getFirst();
        int count = header.getInt(2 * Integer.BYTES);
        ByteBuffer buffer = target.asByteBuffer();
        for (int i = 0; i < count && read(channel, buffer); i++) {
          Payload.check(target, 0, i % Payload.PREPARED, !stream);
          if (!stream || i == count - 1) {
            write(channel, answer);
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Ends.Driver connect(String port) throws IOException {
    SocketChannel channel = SocketChannel.open().setOption(StandardSocketOptions.TCP_NODELAY, true);
    Congestion.apply();
    channel.connect(
        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port)));
    return (load, count) -> {
      boolean stream = load.kind() == Load.Kind.STREAM;
      List<ByteBuffer> tensors =
          tensors(load.bytes()).stream().map(MemorySegment::asByteBuffer).toList();
      write(channel, header.clear().putInt(stream ? 1 : 0).putInt(load.bytes()).putInt(count));
      long start = System.nanoTime();
      for (int i = 0; i < count; i++) {
        write(channel, tensors.get(i % Payload.PREPARED));
        if ((!stream || i == count - 1) && !read(channel, answer)) {
          throw new EOFException("the receiver has gone");
        }
      }
      return System.nanoTime() - start;
    };
  }

  private List<MemorySegment> tensors(int bytes) {
    return prepared.computeIfAbsent(
        bytes,
        ignored ->
            IntStream.range(0, Payload.PREPARED)
                .mapToObj(
                    number -> {
                      MemorySegment tensor =
                          Arena.global().allocate(bytes, BufferHandle.PAGE_ALIGNMENT);
                      Payload.fill(tensor, number);
                      return tensor;
                    })
                .toList());
  }

  private static void write(SocketChannel channel, ByteBuffer whole) throws IOException {
    for (whole.clear(); whole.hasRemaining(); ) {
      channel.write(whole);
    }
  }

  /** Returns false if the other end has closed. */
  private static boolean read(SocketChannel channel, ByteBuffer whole) throws IOException {
    for (whole.clear(); whole.hasRemaining(); ) {
      if (channel.read(whole) < 0) {
        return false;
      }
    }
    return true;
  }
}
