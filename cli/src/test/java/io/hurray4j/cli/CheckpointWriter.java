package io.hurray4j.cli;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.io.OutputStream;

/**
 * A process that begins to replace a served checkpoint, says when the server has half of its
 * tensors, and then waits to be killed.
 */
final class CheckpointWriter {
  static final String HALF_SENT = "half sent";
  private static final int TENSORS = 3000;

  private CheckpointWriter() {}

  static ProcessBuilder command(String address, long tensorBytes, int version, boolean copy) {
    return new ChildJvm()
        .shortLived()
        .flags("-Xmx96m")
        .builder(CheckpointWriter.class.getName(), address, tensorBytes, version, copy);
  }

  public static void main(String[] args) throws IOException {
    long size = Long.parseLong(args[1]);
    TensorClient client = TensorClient.connect(Address.parse(args[0]), TransportOptions.defaults());
    Allocator memory = Boolean.parseBoolean(args[3]) ? Allocator.global() : client.allocator();
    NamedTensors.Builder model = NamedTensors.builder();
    for (int i = 0; i < TENSORS; i++) {
      Bytes bytes =
          i < TENSORS / 2
              ? marked(memory.allocate(size), Byte.parseByte(args[2]))
              : Allocator.global().lazy(size, "the second half", ignored -> stall(client));
      model.add("t" + i, Tensor.wrap(ElementType.UINT8, Shape.of(size), bytes));
    }
    client.putAll(model.build()).join();
  }

  private static Bytes marked(Bytes bytes, byte version) {
    try (View view = bytes.write()) {
      view.segment().set(JAVA_BYTE, 0, version);
      view.segment().set(JAVA_BYTE, view.length() - 1, version);
    }
    return bytes;
  }

  // The ping follows the tensors that have been sent, so its answer says that they have arrived.
  private static void stall(TensorClient client) throws IOException {
    client.ping().join();
    System.out.println(HALF_SENT);
    System.in.transferTo(OutputStream.nullOutputStream());
    throw new IOException("the test has ended");
  }
}
