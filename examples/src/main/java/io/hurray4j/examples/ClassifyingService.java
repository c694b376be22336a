package io.hurray4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.NamedTensors;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * Classifies batches of images with a PyTorch model in two Python workers. Each line of its input
 * is a request: it draws one image for each digit there, and prints what the model sees in them.
 */
public final class ClassifyingService {
  private static final int SIDE = 30;
  private static final int ROWS_PER_CLASS = 3;

  private ClassifyingService() {}

  /** Takes the workers' command, such as {@code python3 examples/python/classifier.py}. */
  public static void main(String[] command) throws IOException, InterruptedException {
    Path sockets = Files.createTempDirectory("classifier");
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (PythonWorkers workers = new PythonWorkers(List.of(command), sockets, 2)) {
      for (String line = requests.readLine(); line != null; line = requests.readLine()) {
        int[] digits = line.chars().filter(c -> c >= '0' && c <= '9').map(c -> c - '0').toArray();
        System.out.println(Arrays.toString(classify(workers, draw(digits), digits.length)));
      }
    }
    try (var left = Files.newDirectoryStream(sockets)) {
      for (Path socket : left) { // A worker that was killed leaves its own.
        Files.delete(socket);
      }
    }
    Files.delete(sockets);
  }

  private static long[] classify(PythonWorkers workers, float[] pixels, int images)
      throws IOException, InterruptedException {
    Shape shape = Shape.of(images, 1, SIDE, SIDE);
    try (NamedTensors outputs =
        workers.call(
            "classify", pool -> NamedTensors.of("pixels", Tensor.copyOf(pool, pixels, shape)))) {
      return outputs.get("classes").toLongArray();
    }
  }

  /** Returns a batch in which each image has one bright band, lower for a larger digit. */
  private static float[] draw(int[] digits) {
    float[] pixels = new float[digits.length * SIDE * SIDE];
    for (int image = 0; image < digits.length; image++) {
      int start = (image * SIDE + digits[image] * ROWS_PER_CLASS) * SIDE;
      Arrays.fill(pixels, start, start + ROWS_PER_CLASS * SIDE, 255);
    }
    return pixels;
  }
}
