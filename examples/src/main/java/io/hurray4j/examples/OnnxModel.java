package io.hurray4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Writes the model that {@link OnnxService} serves: {@code scores = softmax(features * weights +
 * bias)}, with made-up weights. The build runs it. The field numbers are those of onnx.proto.
 */
public final class OnnxModel {
  static final int FEATURES = 4;
  static final int CLASSES = 3;

  private static final float[] WEIGHTS = {
    0.1f, 0.2f, -0.3f,
    0.8f, -0.3f, -0.5f,
    -2.2f, 0f, 2.2f,
    -1f, -0.8f, 1.8f
  };
  private static final float[] BIAS = {6f, 3f, -9f};
  private static final int IR_VERSION = 8;
  private static final int OPSET = 13;
  private static final int FLOAT = 1;

  private OnnxModel() {}

  /** Takes the file's path. */
  public static void main(String[] args) throws IOException {
    Message graph =
        new Message()
            .add(1, node("Gemm", "logits", "features", "weights", "bias"))
            .add(1, node("Softmax", "scores", "logits"))
            .add(2, "classifier")
            .add(5, constant("weights", WEIGHTS).add(1, FEATURES).add(1, CLASSES))
            .add(5, constant("bias", BIAS).add(1, CLASSES))
            .add(11, matrix("features", FEATURES))
            .add(12, matrix("scores", CLASSES));
    Message model =
        new Message().add(1, IR_VERSION).add(7, graph).add(8, new Message().add(2, OPSET));
    Files.write(Path.of(args[0]), model.bytes.toByteArray());
  }

  private static Message node(String operator, String output, String... inputs) {
    Message node = new Message();
    for (String input : inputs) {
      node.add(1, input);
    }
    return node.add(2, output).add(4, operator);
  }

  private static Message constant(String name, float[] values) {
    byte[] data = new byte[values.length * Float.BYTES];
    ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(values);
    return new Message().add(2, FLOAT).add(8, name).add(9, data);
  }

  /** Declares a matrix with any number of rows. */
  private static Message matrix(String name, int columns) {
    Message shape =
        new Message().add(1, new Message().add(2, "rows")).add(1, new Message().add(1, columns));
    Message type = new Message().add(1, new Message().add(1, FLOAT).add(2, shape));
    return new Message().add(1, name).add(2, type);
  }

  /** A Protobuf message that is being written. */
  private static final class Message {
    final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    Message add(int field, int value) {
      return varint(field << 3).varint(value);
    }

    Message add(int field, String text) {
      return add(field, text.getBytes(UTF_8));
    }

    Message add(int field, Message inner) {
      return add(field, inner.bytes.toByteArray());
    }

    Message add(int field, byte[] value) {
      varint((field << 3) | 2).varint(value.length).bytes.writeBytes(value);
      return this;
    }

    private Message varint(int value) {
      for (; value >= 0x80; value >>>= 7) {
        bytes.write(value | 0x80);
      }
      bytes.write(value);
      return this;
    }
  }
}
