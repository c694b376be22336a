package io.hurray4j.cli.limits;

import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransportOptions;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A server whose application holds every file descriptor, until it reads a line. */
final class GreedyServer {
  private GreedyServer() {}

  public static void main(String[] args) throws IOException {
    try (TensorStore store = TensorStore.create(1 << 30);
        TensorServer server =
            TensorServer.listen(
                Address.parse("tcp://127.0.0.1:0"), TransportOptions.defaults(), store)) {
      String announcement = "listening on " + server.address();
      List<FileInputStream> files = new ArrayList<>();
      try {
        while (true) {
          files.add(new FileInputStream("/dev/null"));
        }
      } catch (IOException noneLeft) {
        System.out.println(announcement);
      }
      var unused = System.in.read();
      for (FileInputStream file : files) {
        file.close();
      }
      var unusedRest = System.in.readAllBytes();
    }
  }
}
