package io.hurray4j.conformance.internal;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.StreamReader;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.KeyPage;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;

/** Answers a request of kind {@code client} with a {@link TensorClient}. */
public final class ClientOperations {
  private final Fields request;
  private final ObjectNode answer = JsonLines.object().put("valid", true);
  private final List<Tensor> inputs = new ArrayList<>();

  private ClientOperations(Fields request) {
    this.request = request;
  }

  /** Connects, carries out the operation, and closes the connection. */
  public static ObjectNode perform(Fields request) {
    ClientOperations operation = new ClientOperations(request);
    Address address = Address.parse(request.text("address"));
    try (TensorClient client = TensorClient.connect(address, TransportOptions.defaults())) {
      return operation.run(client);
    } catch (IOException | CompletionException e) {
      ObjectNode refusal = JsonLines.object().put("valid", false).put("message", e.getMessage());
      codeOf(e).ifPresent(code -> refusal.put("code", code));
      return refusal;
    } finally {
      operation.inputs.forEach(Tensor::close);
    }
  }

  private ObjectNode run(TensorClient client) throws IOException {
    switch (request.text("op")) {
      case "ping" -> client.ping().join();
      case "put" ->
          client
              .put(request.text("key"), read(request.bytes("hex")), AccessPolicy.ALLOW_COPY)
              .join();
      case "fetch" -> {
        try (ReceivedTensor received = client.fetch(request.text("key")).join()) {
          write(received.parts(), answer);
        }
      }
      case "call" -> write(client.call(request.text("method"), namedInputs()).join());
      case "put_all" -> client.putAll(namedInputs()).join();
      case "fetch_all" -> write(client.fetchAll(request.text("prefix")).join());
      case "list" -> list(client, request.text("prefix"));
      case "wait" -> client.whenPresent(request.text("key"), Duration.ofMinutes(1)).join();
      case "delete" -> {
        if (!client.delete(request.text("key")).join()) {
          answer.put("valid", false).put("code", Rule.UNKNOWN_TENSOR.name());
        }
      }
      default -> {
        return JsonLines.object().put("unsupported", true);
      }
    }
    return answer;
  }

  private void list(TensorClient client, String prefix) {
    ArrayNode keys = answer.putArray("keys");
    KeyPage page = client.list(prefix).join();
    page.entries().forEach(entry -> keys.add(entry.key()));
    while (page.hasMore()) {
      page = client.list(prefix, page.entries().getLast().key()).join();
      page.entries().forEach(entry -> keys.add(entry.key()));
    }
  }

  private NamedTensors namedInputs() throws IOException {
    NamedTensors.Builder named = NamedTensors.builder();
    for (Fields input : request.each("inputs", Fields::object)) {
      named.add(input.text("name"), read(input.bytes("hex")));
    }
    if (request.has("metadata")) {
      for (List<String> pair : request.each("metadata", (all, i) -> all.each(i, Fields::text))) {
        named.metadata(pair.getFirst(), pair.getLast());
      }
    }
    return named.build();
  }

  private void write(NamedTensors outputs) {
    try (outputs) {
      ArrayNode named = answer.putArray("outputs");
      outputs
          .names()
          .forEach(name -> write(outputs.parts(name), named.addObject().put("name", name)));
      ArrayNode metadata = answer.putArray("metadata");
      outputs.metadata().forEach((key, value) -> metadata.addArray().add(key).add(value));
    }
  }

  private List<Tensor> read(byte[] stream) throws IOException {
    int first = inputs.size();
    StreamReader reader =
        StreamReader.wrap(ByteSource.wrap(stream).newChannel(), Limits.defaults());
    for (TensorDescriptor tensor = reader.next(); tensor != null; tensor = reader.next()) {
      List<Bytes> buffers = new ArrayList<>();
      while (buffers.size() < tensor.buffers().size()) {
        buffers.add(Bytes.copyOf(Channels.newInputStream(reader.nextBuffer()).readAllBytes()));
      }
      inputs.add(Tensor.wrap(tensor, buffers));
    }
    return List.copyOf(inputs.subList(first, inputs.size()));
  }

  private static void write(List<Tensor> parts, ObjectNode json) {
    ArrayNode tensors = json.putArray("tensors");
    for (Tensor part : parts) {
      ObjectNode fields = DescriptorJson.write(part.descriptor());
      ArrayNode data = fields.putArray("data");
      for (int i = 0; i < part.buffers().size(); i++) {
        try (View view = part.bytes(i).read()) {
          data.add(HexFormat.of().formatHex(view.segment().toArray(ValueLayout.JAVA_BYTE)));
        }
      }
      tensors.add(fields);
    }
  }

  private static Optional<String> codeOf(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof FormatException refused) {
        return Optional.of(refused.rule().name());
      }
      if (cause instanceof TimeoutException) {
        return Optional.of(Rule.DEADLINE_EXCEEDED.name());
      }
      if (cause instanceof TransferException refused) {
        // An error that names no rule of ours starts with the specification's name for its number.
        String name = String.valueOf(refused.getMessage()).split(":", 2)[0];
        return Optional.of(refused.rule().map(Rule::name).orElse(name));
      }
    }
    return Optional.empty();
  }
}
