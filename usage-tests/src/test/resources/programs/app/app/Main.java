package app;

import io.hurray4j.formats.SafetensorsFile;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.ByteBufs;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TransportOptions;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;

/** Hands a tensor like one of a model's from a client to a server. */
public final class Main {
  public static void main(String[] args) throws Exception {
    System.out.println(Tensor.class.getModule().getName());
    // Only epoll has abstract sockets.
    Address address = Address.parse("unix:@module-path-" + ProcessHandle.current().pid());
    TransportOptions options = TransportOptions.defaults();
    CompletableFuture<ReceivedTensor> arrival = new CompletableFuture<>();
    try (SafetensorsFile model = SafetensorsFile.open(Path.of("model.safetensors"));
        TensorServer server = TensorServer.listen(address, options, arrival::complete);
        TensorClient client = TensorClient.connect(address, options);
        Tensor tensor =
            DeviceRuntime.on(client.allocator())
                .materialize(model.find("weights").orElseThrow().descriptor())) {
      Receipt receipt = client.put("weights", tensor).join();
      try (ReceivedTensor received = arrival.join()) {
        System.out.println(received.key() + ": " + received.tensor().descriptor());
        ByteBufs.wrap(received.tensor().bytes(0)).release();
      }
      System.out.println(receipt.path());
    }
  }
}
