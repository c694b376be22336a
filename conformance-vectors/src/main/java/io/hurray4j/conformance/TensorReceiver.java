package io.hurray4j.conformance;

import static io.hurray4j.conformance.Connection.require;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.conformance.Connection.Message;
import io.hurray4j.conformance.Connection.MessageType;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Receives a tensor, and checks it against the one that a step expects. The sender chooses the
 * frames, the alignment and the optional sections.
 */
final class TensorReceiver {
  private final Connection connection;
  private final int maxPayload;
  private final JsonNode step;

  TensorReceiver(Connection connection, int maxPayload, JsonNode step) {
    this.connection = connection;
    this.maxPayload = maxPayload;
    this.step = step;
  }

  /** Checks the tensor that a {@code TENSOR_DESCRIPTOR} starts. */
  void check(Message first) throws ProtocolException {
    ByteBuffer payload = first.payload();
    TensorDescriptor tensor = TensorDescriptor.decode(payload, 0, Limits.defaults());
    checkDescriptor(tensor);
    long total = payload.position(tensor.encodedLength()).getLong();
    require(payload.getInt() == 0 && payload.getInt() == 1, "the tensor is not shard 0 of 1");
    checkData(first, total);
  }

  /** Checks the tensor that a {@code TENSOR_PUT} starts, whose key has been read. */
  void checkPut(Message first) throws ProtocolException {
    ByteBuffer payload = first.payload();
    ByteBuffer descriptor = Connection.take(payload, Integer.toUnsignedLong(payload.getInt()));
    checkDescriptor(TensorDescriptor.decode(descriptor, 0, Limits.defaults()));
    long total = payload.getLong();
    require(!payload.hasRemaining(), "the put is longer than its fields");
    checkData(first, total);
  }

  private void checkData(Message first, long total) throws ProtocolException {
    String expected = step.get("data").asText();
    require(total == expected.length() / 2, "total_data_bytes is " + Long.toUnsignedString(total));
    ByteBuffer data = ByteBuffer.allocate((int) total);
    for (Message frame = next(first);
        frame.type() != MessageType.TENSOR_DATA_END;
        frame = next(first)) {
      require(frame.type() == MessageType.TENSOR_DATA, "got " + frame.type() + " within a tensor");
      require(total > 0, "a tensor with no data has a data frame");
      require(frame.payload().getLong() == data.position(), "data frames leave a gap or overlap");
      require(frame.payload().remaining() <= data.remaining(), "there is more data than declared");
      data.put(frame.payload());
    }
    Optional<String> difference =
        Judge.byteDifference(expected, HexFormat.of().formatHex(data.array(), 0, data.position()));
    require(difference.isEmpty(), "in the data " + difference.orElse(""));
  }

  private Message next(Message first) throws ProtocolException {
    Message frame = connection.receive(maxPayload);
    if (frame == null) {
      throw new ProtocolException("the connection ended within a tensor");
    }
    require(frame.stream() == first.stream(), frame.type() + " is on stream " + frame.stream());
    return frame;
  }

  private void checkDescriptor(TensorDescriptor found) throws ProtocolException {
    List<Object> expected =
        essence(
            TensorDescriptor.decode(HexFormat.of().parseHex(step.get("descriptor").asText()), 0));
    require(expected.equals(essence(found)), "expected " + expected + "; got " + essence(found));
    for (BufferHandle handle : found.buffers()) {
      require(
          handle.isPlainHostMemory()
              && (handle.byteSize() == 0
                  || handle.alignment() >= step.path("min_alignment").asLong()),
          "the handle is not what was asked for: " + handle);
    }
  }

  private static List<Object> essence(TensorDescriptor tensor) {
    return List.of(
        tensor.elementType(),
        tensor.shape(),
        tensor.layout(),
        tensor.byteOffset(),
        tensor.quantization());
  }
}
