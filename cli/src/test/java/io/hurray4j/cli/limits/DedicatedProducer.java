package io.hurray4j.cli.limits;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.TransportOptions;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Puts tensors that each have a segment of their own, as fast as its connections allow. */
final class DedicatedProducer {
  private static final int SIZE = 4096;

  private DedicatedProducer() {}

  /** Takes the address, a prefix for keys, and the numbers of connections and of tensors. */
  public static void main(String[] args) throws Exception {
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (ignored, failure) -> {
              failure.printStackTrace();
              System.exit(1);
            });
    List<TensorClient> clients = new ArrayList<>();
    while (clients.size() < Integer.parseInt(args[2])) {
      clients.add(TensorClient.connect(Address.parse(args[0]), TransportOptions.defaults()));
    }
    System.out.println("connected");
    var unused = System.in.read();

    Allocator dedicated = Allocator.shared("producer", 1 << 30);
    List<CompletableFuture<Receipt>> puts = new ArrayList<>();
    for (int i = 0; i < Integer.parseInt(args[3]); i++) {
      TensorClient client = clients.get(i % clients.size());
      if (!client.isWritable()) {
        System.out.println("waiting");
        Values.get(client.whenWritable());
      }
      try (Tensor tensor = Values.tensor(dedicated, args[1] + i, SIZE, 0)) {
        puts.add(client.put(args[1] + i, tensor));
      }
    }
    System.out.println("waiting");
    Set<TransferPath> paths = EnumSet.noneOf(TransferPath.class);
    for (CompletableFuture<Receipt> put : puts) {
      paths.add(Values.get(put).path());
    }
    Values.checkAll(clients.getFirst(), Values.keys(args[1], 0, puts.size()), SIZE, 0);
    System.out.println("by " + paths);
    System.exit(0);
  }
}
