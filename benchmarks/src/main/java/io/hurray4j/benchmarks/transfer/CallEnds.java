package io.hurray4j.benchmarks.transfer;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.util.List;

/** Our calls to the Python server of hurray_ends.py. */
public final class CallEnds implements Ends.Connecting {
  private static final List<String> NAMES = List.of("a", "b", "c");

  @Override
  public Ends.Driver connect(String address) throws IOException {
    TensorClient client = TensorClient.connect(Address.parse(address), TransportOptions.defaults());
    return ModelCall.driver(
        (method, arrays, shape) -> {
          try (NamedTensors inputs = copy(client.allocator(), arrays, Shape.of(shape));
              NamedTensors outputs = client.call(method, inputs).join()) {
            return outputs.get("y").toFloatArray();
          }
        });
  }

  static NamedTensors copy(Allocator allocator, List<float[]> arrays, Shape shape) {
    try (NamedTensors.Builder inputs = NamedTensors.builder()) {
      for (int i = 0; i < arrays.size(); i++) {
        inputs.add(NAMES.get(i), Tensor.copyOf(allocator, arrays.get(i), shape));
      }
      return inputs.build();
    }
  }
}
