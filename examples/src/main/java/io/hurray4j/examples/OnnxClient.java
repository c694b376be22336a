package io.hurray4j.examples;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;

/** Has {@link OnnxService} classify three flowers, and prints their scores. */
public final class OnnxClient {
  private static final float[] FLOWERS = {
    5.1f, 3.5f, 1.4f, 0.2f,
    6.0f, 2.7f, 4.2f, 1.3f,
    6.9f, 3.1f, 5.8f, 2.2f
  };

  private OnnxClient() {}

  /** Takes the socket's path. */
  public static void main(String[] args) throws IOException {
    try (TensorClient client =
            TensorClient.connect(new Address.Unix(args[0]), TransportOptions.defaults());
        NamedTensors inputs =
            NamedTensors.of(
                "features", Tensor.copyOf(client.allocator(), FLOWERS, Shape.of(3, 4)));
        NamedTensors outputs = client.call("classify", inputs, Duration.ofSeconds(30)).join()) {
      float[] scores = outputs.get("scores").toFloatArray();
      for (int i = 0; i < scores.length; i += 3) {
        System.out.printf(Locale.ROOT, "%.2f %.2f %.2f%n", scores[i], scores[i + 1], scores[i + 2]);
      }
      System.out.println("by " + outputs.path("scores").orElseThrow());
    }
  }
}
