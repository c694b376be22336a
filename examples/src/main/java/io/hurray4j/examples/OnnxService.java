package io.hurray4j.examples;

import static java.util.Objects.requireNonNull;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Call;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.FloatBuffer;
import java.util.Map;

/**
 * Serves {@link OnnxModel} as the method {@code classify}. ONNX Runtime reads the input where the
 * caller wrote it, and writes the output where the caller will read it.
 */
public final class OnnxService {
  private static final OrtEnvironment ONNX = OrtEnvironment.getEnvironment();

  private OnnxService() {}

  /** Takes the socket's path, and serves until its input ends. */
  public static void main(String[] args) throws IOException, OrtException {
    // With this policy, a transfer that would copy fails instead.
    TransportOptions options = TransportOptions.defaults().withPolicy(AccessPolicy.ZERO_COPY);
    try (InputStream file = OnnxService.class.getResourceAsStream("/classifier.onnx");
        OrtSession model = ONNX.createSession(requireNonNull(file).readAllBytes());
        TensorServer server =
            TensorServer.listen(
                new Address.Unix(args[0]),
                options,
                TensorService.builder()
                    .method("classify", call -> classify(model, call))
                    .build())) {
      System.out.println("listening on " + server.address() + "; Ctrl-D stops");
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  // This runs off the event loop, for several calls at once. An exception fails its call alone.
  private static NamedTensors classify(OrtSession model, Call call) throws OrtException {
    Tensor features = call.inputs().get("features");
    long rows = countRows(features.descriptor());
    // Memory from the call's allocator reaches this caller with no copy.
    try (Tensor scores =
        Tensor.allocate(call.allocator(), ElementType.FLOAT32, Shape.of(rows, OnnxModel.CLASSES))) {
      try (View from = features.bytes(0).read(AccessPolicy.ZERO_COPY);
          View to = scores.bytes(0).write(AccessPolicy.ZERO_COPY);
          OnnxTensor input = wrap(from, rows, OnnxModel.FEATURES);
          OnnxTensor output = wrap(to, rows, OnnxModel.CLASSES)) {
        model.run(Map.of("features", input), Map.of("scores", output)).close();
      }
      return NamedTensors.of("scores", scores.share());
    }
  }

  /** Returns a tensor over a view's own memory. Close it before the view. */
  static OnnxTensor wrap(View view, long rows, long columns) throws OrtException {
    FloatBuffer floats =
        view.byteBuffer(0, Math.toIntExact(rows * columns * Float.BYTES)).asFloatBuffer();
    return OnnxTensor.createTensor(ONNX, floats, new long[] {rows, columns});
  }

  private static long countRows(TensorDescriptor given) {
    if (!given.elementType().equals(ElementType.FLOAT32)
        || !given.layout().equals(Layout.ROW_MAJOR)
        || given.byteOffset() != 0
        || given.shape().rank() != 2
        || given.shape().size(1) != OnnxModel.FEATURES) {
      throw new IllegalArgumentException(
          "features must be plain row-major float32, with " + OnnxModel.FEATURES + " columns");
    }
    return given.shape().size(0);
  }
}
