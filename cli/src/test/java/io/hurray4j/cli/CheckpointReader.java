package io.hurray4j.cli;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.KeyPage;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.TreeSet;

/**
 * A worker process. It maps a served checkpoint, all at once or key by key, and describes what it
 * holds each time a byte comes on its standard input.
 */
final class CheckpointReader {
  private static final int PAGE_BYTES = 4096;

  private CheckpointReader() {}

  static ProcessBuilder command(String address, boolean keyByKey) {
    return new ChildJvm()
        .flags("-Xmx96m")
        .builder(CheckpointReader.class.getName(), address, keyByKey);
  }

  public static void main(String[] args) throws IOException {
    try (TensorClient client =
            TensorClient.connect(Address.parse(args[0]), TransportOptions.defaults());
        NamedTensors model =
            Boolean.parseBoolean(args[1]) ? fetchEach(client) : client.fetchAll("").join()) {
      while (System.in.read() >= 0) {
        System.out.println(describe(model));
      }
    }
  }

  private static NamedTensors fetchEach(TensorClient client) {
    NamedTensors.Builder model = NamedTensors.builder();
    KeyPage page = client.list("").join();
    while (!page.entries().isEmpty()) {
      page.entries().forEach(entry -> model.add(client.fetch(entry.key()).join()));
      page = client.list("", page.entries().getLast().key()).join();
    }
    return model.build();
  }

  /** Reads every page, and names the versions and the paths among the tensors. */
  static String describe(NamedTensors model) {
    Set<Byte> versions = new TreeSet<>();
    Set<String> paths = new TreeSet<>();
    long between = 0;
    for (String name : model.names()) {
      paths.add(model.path(name).orElseThrow().toString());
      try (View view = model.get(name).bytes(0).read()) {
        MemorySegment bytes = view.segment();
        versions.add(bytes.get(JAVA_BYTE, 0));
        versions.add(bytes.get(JAVA_BYTE, bytes.byteSize() - 1));
        for (long at = 1; at < bytes.byteSize() - 1; at += PAGE_BYTES) {
          between |= bytes.get(JAVA_BYTE, at);
        }
      }
    }
    return model.size() + " of " + versions + " by " + paths + (between == 0 ? "" : ", damaged");
  }
}
