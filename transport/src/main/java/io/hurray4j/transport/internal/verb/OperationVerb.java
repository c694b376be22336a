package io.hurray4j.transport.internal.verb;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.CallObservation;
import io.hurray4j.transport.CallObserver;
import io.hurray4j.transport.Holder;
import io.hurray4j.transport.KeyPage;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.proto.Holding;
import io.hurray4j.transport.internal.proto.Listing;
import io.hurray4j.transport.internal.proto.Metadata;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Operations: calls, and what is asked of a store. Each is an envelope and named tensors, answered
 * by a {@code RESULT} and named tensors, as spec/calls.md describes. The static methods make the
 * client's streams.
 */
public final class OperationVerb {
  private final Context context;
  private final Application application;
  private final StreamQuota quota;

  /** The server's half for one connection. */
  public OperationVerb(Context context, Application application) {
    this.context = context;
    this.application = application;
    this.quota = new StreamQuota(context.connection().limits());
  }

  /** Takes the envelope that begins an operation. */
  public void onOperation(int streamId, Envelope header) throws Refusal {
    InboundOperation stream = new InboundOperation(context, application, header);
    context.streams().accept(stream, streamId, quota);
    stream.begin();
  }

  /** Throws {@link IllegalArgumentException} for a name that no client could call. */
  public static void requireMethodName(String name) {
    try {
      GroupLimits.CALL.requireName(requireText(name));
    } catch (Refusal tooLong) {
      throw new IllegalArgumentException(tooLong.text(), tooLong);
    }
  }

  /** Returns a call, which holds the buffers of {@code inputs}. */
  public static ClientStream<NamedTensors> call(
      String method,
      NamedTensors inputs,
      @Nullable Duration timeout,
      @Nullable CallObserver observer) {
    Envelope.Builder header = withTimeout(header(Envelope.Kind.CALL, method), timeout);
    if (observer == null) {
      return call(withMetadata(header, inputs.metadata()), inputs);
    }
    Map<String, String> metadata = new LinkedHashMap<>(inputs.metadata());
    CallObservation observation = CallObservation.start(observer, method, metadata);
    try {
      return call(withMetadata(header.setWantsTiming(true), metadata), inputs)
          .observedBy(observation);
    } catch (RuntimeException unusable) {
      observation.end(unusable, null);
      throw unusable;
    }
  }

  private static OutboundOperation<NamedTensors> call(
      Envelope.Builder header, NamedTensors inputs) {
    return new OutboundOperation<>(header, partsOf(inputs), OperationVerb::toNamedTensors);
  }

  /** Returns an operation that stores {@code tensors}, and holds their buffers. */
  public static ClientStream<Void> putAll(NamedTensors tensors) {
    return new OutboundOperation<>(
        header(Envelope.Kind.PUT_ALL, ""), partsOf(tensors), (ignored, ignoredToo) -> null);
  }

  /** Returns {@link #putAll} for a whole prefix. Its result is how many keys were deleted. */
  public static ClientStream<Long> replaceAll(String prefix, NamedTensors tensors) {
    return new OutboundOperation<>(
        header(Envelope.Kind.REPLACE_ALL, prefix),
        partsOf(tensors),
        (result, none) -> result.getDeletedKeys());
  }

  public static ClientStream<NamedTensors> fetchNewer(
      String prefix, long version, Duration wait, DeviceTag device) {
    Envelope.Builder header = header(Envelope.Kind.FETCH_NEWER, prefix).setVersion(version);
    return new OutboundOperation<>(
        withTimeout(header.setDeviceTag(device.toByte()), wait),
        Map.of(),
        OperationVerb::toNamedTensors);
  }

  public static ClientStream<List<Holder>> holders() {
    return new OutboundOperation<>(
        header(Envelope.Kind.LIST_HOLDERS, ""),
        Map.of(),
        (result, none) -> result.getHoldingsList().stream().map(OperationVerb::toHolder).toList());
  }

  public static ClientStream<NamedTensors> fetchAll(String prefix, DeviceTag device) {
    Envelope.Builder header = header(Envelope.Kind.FETCH_ALL, prefix).setDeviceTag(device.toByte());
    return new OutboundOperation<>(header, Map.of(), OperationVerb::toNamedTensors);
  }

  public static ClientStream<KeyPage> list(String prefix, @Nullable String after) {
    Envelope.Builder header = header(Envelope.Kind.LIST, prefix);
    return new OutboundOperation<>(
        after == null ? header : header.setAfter(requireText(after)),
        Map.of(),
        (result, ignored) -> toPage(result.getListing()));
  }

  public static ClientStream<Boolean> delete(String key) {
    return new OutboundOperation<>(
        header(Envelope.Kind.DELETE, key), Map.of(), (ignored, ignoredToo) -> true) {
      @Override
      void complete(Throwable cause) {
        if (isError(cause, Rule.UNKNOWN_TENSOR)) {
          future.succeed(false);
        } else {
          super.complete(cause);
        }
      }
    };
  }

  public static ClientStream<Void> await(String key, Duration timeout) {
    return new OutboundOperation<>(
        withTimeout(header(Envelope.Kind.WAIT, key), timeout),
        Map.of(),
        (ignored, ignoredToo) -> null);
  }

  private static Envelope.Builder header(Envelope.Kind kind, String name) {
    return Envelope.newBuilder().setKind(kind).setName(requireText(name)).setWantsFailures(true);
  }

  // Protobuf would send half of a surrogate pair as a question mark.
  private static String requireText(String text) {
    var unused = Text.encode(text);
    return text;
  }

  private static Envelope.Builder withTimeout(Envelope.Builder header, @Nullable Duration timeout) {
    return timeout == null
        ? header
        : header.setTimeoutMicros(Math.max(1, TimeUnit.MICROSECONDS.convert(timeout)));
  }

  /** Returns {@code header} with {@code metadata} added. */
  public static Envelope.Builder withMetadata(
      Envelope.Builder header, Map<String, String> metadata) {
    metadata.forEach(
        (key, value) -> header.addMetadata(Metadata.newBuilder().setKey(key).setValue(value)));
    return header;
  }

  /** Returns each name with its tensor, and its members if that is a composite. */
  public static Map<String, List<Tensor>> partsOf(NamedTensors tensors) {
    Map<String, List<Tensor>> parts = LinkedHashMap.newLinkedHashMap(tensors.size());
    tensors.names().forEach(name -> parts.put(name, tensors.parts(name)));
    return parts;
  }

  /** Returns tensors that have arrived under their names, and takes them over. */
  public static NamedTensors toNamedTensors(Envelope header, List<DefaultReceivedTensor> tensors) {
    NamedTensors.Builder named = NamedTensors.builder().version(header.getVersion());
    tensors.forEach(named::add);
    header.getMetadataList().forEach(entry -> named.metadata(entry.getKey(), entry.getValue()));
    return named.build();
  }

  private static Holder toHolder(Holding holding) {
    long process = holding.getProcessId();
    return new Holder(
        holding.getConnectionId(),
        process == 0 ? OptionalLong.empty() : OptionalLong.of(process),
        holding.getHeldBytes(),
        holding.getPinnedBytes());
  }

  private static KeyPage toPage(Listing listing) throws Refusal {
    List<KeyPage.Entry> entries = new ArrayList<>();
    for (Listing.Entry entry : listing.getEntriesList()) {
      try {
        TensorDescriptor descriptor =
            Validator.on(Transport.IN_PROCESS)
                .withPrivateTags(true)
                .decodeDescriptor(entry.getTensorDescriptor().asReadOnlyByteBuffer());
        entries.add(new KeyPage.Entry(entry.getKey(), descriptor, entry.getByteSize()));
      } catch (FormatException e) {
        throw new Refusal(e.finding());
      }
    }
    if (listing.getMore() && entries.isEmpty()) {
      throw MessageCodec.malformed(MessageCodec.ENVELOPE, "an empty page says that more follow");
    }
    return new KeyPage(entries, listing.getMore(), listing.getUsedBytes(), listing.getLimitBytes());
  }
}
