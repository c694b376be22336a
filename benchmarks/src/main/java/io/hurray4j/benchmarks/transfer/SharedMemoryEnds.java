package io.hurray4j.benchmarks.transfer;

import io.hurray4j.benchmarks.transfer.HurrayReceiver.Duty;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.TransportOptions;
import io.netty.channel.Channel;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Our handoff: pooled shared memory, announced over a Unix socket. A put that would copy fails. */
public final class SharedMemoryEnds implements Ends {
  @Override
  public String listen() throws IOException {
    return HurrayReceiver.listen(new Address.Unix(Ends.abstractSocket()));
  }

  @Override
  public Ends.Driver connect(String address) throws IOException {
    return new Sender(new Address.Unix(address.substring("unix:".length())));
  }

  private static final class Sender implements Ends.Driver {
    private final Tensors tensors = new Tensors();
    private final Map<Load, BusyConnections> busy = new HashMap<>();
    private final Address.Unix address;
    private final TensorClient client;

    Sender(Address.Unix address) throws IOException {
      this.address = address;
      this.client = TensorClient.connect(address, TransportOptions.defaults());
    }

    @Override
    public long time(Load load, int count) throws IOException {
      TensorDescriptor descriptor = Tensors.describe(load);
      long nanos =
          switch (load.kind()) {
            case ROUND_TRIP, STREAM ->
                Window.time(Window.width(load), count, () -> put(client, descriptor, Duty.CHECK));
            case BLOCKING -> repeat(count, () -> put(client, descriptor, Duty.CHECK).join());
            case READ -> {
              Supplier<Tensor> next = tensors.prepare(client.allocator(), load);
              yield Window.time(
                  1,
                  count,
                  () -> client.put(Duty.READ_PREPARED.name(), next.get(), AccessPolicy.ZERO_COPY));
            }
            case WRITE_AND_READ -> writeAndRead(client, descriptor, count);
            case BUSY, BUSY_ON_SOCKETS ->
                busy.computeIfAbsent(load, ignored -> new BusyConnections(address, load))
                    .time(count);
            case CALL, CALLS, ROWS, JOB, PUT, FETCH ->
                throw new IllegalArgumentException("the receiver has no methods and no store");
            case COLD -> cold(descriptor, count);
            case CONNECTIONS -> repeat(count, () -> connections(descriptor, load.items()));
            case LEASES -> repeat(count, () -> leases(descriptor, load));
          };
      // The receiver releases before it answers, so the time includes the way back to the pool.
      Payload.expect("the count of live leases", 0, client.counters().liveLeases());
      return nanos;
    }

    private Transfer<Receipt> put(TensorClient to, TensorDescriptor descriptor, Duty duty) {
      try (Tensor tensor = tensors.next(to.allocator(), descriptor, duty)) {
        return to.put(duty.name(), tensor, AccessPolicy.ZERO_COPY);
      }
    }

    private long writeAndRead(TensorClient to, TensorDescriptor descriptor, int count) {
      return repeat(count, () -> put(to, descriptor, Duty.READ).join());
    }

    private long cold(TensorDescriptor descriptor, int count) throws IOException {
      long nanos = 0;
      for (int i = 0; i < count; i++) {
        try (TensorClient fresh = TensorClient.connect(address, TransportOptions.defaults())) {
          nanos += writeAndRead(fresh, descriptor, 1);
        }
      }
      return nanos;
    }

    // A TensorClient has a thread of its own, so an application with many connections uses
    // handlers.
    private void connections(TensorDescriptor descriptor, int count) {
      List<Channel> channels = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        HurrayHandler handler = HurrayHandler.client(TransportOptions.defaults().withPolling(true));
        channels.add(
            Loop.connect(EpollDomainSocketChannel::new, Loop.unix(address.path()), handler));
        handler.whenReady().join();
      }
      for (Channel channel : channels) {
        HurrayHandler handler = channel.pipeline().get(HurrayHandler.class);
        try (Tensor tensor = tensors.next(handler.allocator(), descriptor, Duty.CHECK)) {
          handler.put(OutgoingTensor.of(Duty.CHECK.name(), tensor, AccessPolicy.ZERO_COPY)).join();
        }
      }
      channels.forEach(channel -> channel.close().syncUninterruptibly());
    }

    private void leases(TensorDescriptor descriptor, Load load) {
      Window.time(Window.width(load), load.items(), () -> put(client, descriptor, Duty.KEEP));
      Payload.expect("the count of live leases", load.items(), client.counters().liveLeases());
      put(client, descriptor, Duty.RELEASE).join();
    }

    private static long repeat(int count, Runnable operation) {
      long start = System.nanoTime();
      for (int i = 0; i < count; i++) {
        operation.run();
      }
      return System.nanoTime() - start;
    }
  }
}
