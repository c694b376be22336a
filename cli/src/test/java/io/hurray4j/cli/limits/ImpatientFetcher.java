package io.hurray4j.cli.limits;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TensorRequest;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TransportOptions;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Gives up on a fetch that is answered later, and waits for the server's lease to end. */
final class ImpatientFetcher {
  private ImpatientFetcher() {}

  public static void main(String[] args) throws Exception {
    BlockingQueue<TensorRequest> requests = new LinkedBlockingQueue<>();
    TransportOptions options = TransportOptions.defaults();
    try (TensorServer server =
            TensorServer.listen(
                new Address.Unix(args[0]), options, ReceivedTensor::close, requests::add);
        TensorClient client = TensorClient.connect(server.address(), options)) {
      try {
        client.fetch("k").get(10, TimeUnit.MILLISECONDS).close();
      } catch (TimeoutException expected) {
        TensorRequest request = requests.take();
        try (Tensor tensor = Values.tensor(request.allocator(), "k", 1 << 20, 0)) {
          request.respond(tensor);
        }
      }
      while (client.counters().tensorsReceived() == 0) {
        Thread.sleep(10);
      }
      for (int i = 0; i < 300 && server.counters().liveLeases() > 0; i++) {
        System.gc();
        Thread.sleep(100);
      }
      Thread.sleep(200); // The log's line may follow the release.
      System.out.println(server.counters().liveLeases() == 0 ? "released" : "still held");
    }
  }
}
