package io.hurray4j.benchmarks.transfer;

import io.hurray4j.benchmarks.transfer.HurrayReceiver.Duty;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.TransportOptions;
import io.netty.channel.WriteBufferWaterMark;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Supplier;

/**
 * Our transfer over TCP. The sender is a handler, since the congestion control is set before it
 * connects.
 */
public final class TcpEnds implements Ends {
  /** What a {@link TensorClient} gives its channel. */
  private static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(1 << 20, 2 << 20);

  @Override
  public String listen() throws IOException {
    String address = HurrayReceiver.listen(new Address.Tcp(LOOPBACK, 0));
    Congestion.apply();
    return address;
  }

  @Override
  public Ends.Driver connect(String address) {
    HurrayHandler handler = HurrayHandler.client(TransportOptions.defaults().withPolling(true));
    InetSocketAddress server =
        new InetSocketAddress(
            InetAddress.getLoopbackAddress(), ((Address.Tcp) Address.parse(address)).port());
    Loop.connect(Congestion::newChannel, server, handler)
        .config()
        .setWriteBufferWaterMark(WATER_MARK);
    handler.whenReady().join();
    Tensors tensors = new Tensors();
    return (load, count) -> {
      String key =
          (load.kind() == Load.Kind.READ ? Duty.READ_PREPARED : Duty.CHECK_PREPARED).name();
      Supplier<Tensor> next = tensors.prepare(handler.allocator(), load);
      return Window.time(
          Window.width(load), count, () -> handler.put(OutgoingTensor.of(key, next.get())));
    };
  }
}
