package io.hurray4j.transport.internal.verb;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.receive.Expectation;
import io.hurray4j.transport.internal.receive.InboundTransfer;
import io.hurray4j.transport.internal.send.Announcer;
import io.hurray4j.transport.internal.send.OutboundTransfer;
import io.hurray4j.transport.internal.send.Sender;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Fetch: the client asks for a key, and the server replies with the tensor or with an error. As
 * with every verb, {@code Outbound} is the end that asks and {@code Inbound} the end that is asked.
 */
public final class FetchVerb {
  private final Context context;
  private final Application application;
  private final StreamQuota quota;

  /** The server's half for one connection. */
  public FetchVerb(Context context, Application application) {
    this.context = context;
    this.application = application;
    this.quota = new StreamQuota(context.connection().limits());
  }

  public void onRequest(Message.Request request) throws Refusal {
    String key = MessageCodec.key(MessageCodec.TENSOR_REQUEST, request.key());
    Inbound stream = new Inbound(context, key, RequestedPlacement.of(request));
    context.streams().accept(stream, request.streamId(), quota);
    context.connection().memory().requireDevice(stream.device());
    quota.addHeader(stream, MessageCodec.payloadLength(request));
    context
        .receiver()
        .deliveries()
        .inOrder(
            () -> {
              if (!stream.isOver) {
                application.onRequest(
                    new DefaultTensorRequest(stream), context.connection().link());
              }
            });
  }

  /** A request at the server, from when it comes until its reply has been sent. */
  static final class Inbound extends AnsweredStream {
    private final String key;
    private final RequestedPlacement placement;
    private @Nullable OutboundTransfer reply;

    Inbound(Context context, String key, RequestedPlacement placement) {
      super(context);
      this.key = key;
      this.placement = placement;
    }

    @Override
    protected String key() {
      return key;
    }

    DeviceTag device() {
      return requireNonNull(placement.device());
    }

    /** Answers with {@code parts}, from any thread, taking a hold on their buffers. */
    void respond(List<Tensor> parts, @Nullable Allocator store) {
      OutboundTransfer transfer =
          new OutboundTransfer(
              parts,
              new OutboundTransfer.Terms(
                  Announcer.DESCRIPTOR, AccessPolicy.ALLOW_COPY, placement, store, ignored -> {}));
      answer(
          () -> {
            reply = transfer;
            context().sender().enqueue(this);
          },
          transfer::release);
    }

    @Override
    protected Turn takeTurn() throws Refusal, IOException {
      OutboundTransfer transfer = requireNonNull(reply);
      Sender sender = context().sender();
      Turn turn = sender.prepare(this, transfer) ? sender.send(this, id, transfer) : Turn.PARKED;
      if (!transfer.isSent()) {
        return turn == Turn.DONE ? Turn.AGAIN : turn;
      }
      context().connection().metrics().sent(key, transfer.receipt().path(), transfer.totalBytes());
      finishSent();
      return Turn.DONE;
    }

    @Override
    void releaseOutbound() {
      if (reply != null) {
        reply.release();
      }
    }
  }

  /** A request at the client, from when it is made until the whole reply has come. */
  public static final class Outbound extends ClientStream<ReceivedTensor> implements Expectation {
    private final Fetch fetch;
    private final byte[] keyBytes;
    private @Nullable InboundTransfer reply;

    public Outbound(Fetch fetch) {
      this.fetch = fetch;
      this.keyBytes = Text.encode(fetch.key());
    }

    @Override
    protected String key() {
      return fetch.key();
    }

    @Override
    protected Turn takeTurn() throws Refusal {
      Context context = context();
      String whyCopy = context.planes().whyAllCopy();
      if (whyCopy != null) {
        context.planes().requireCopyAllowed(fetch.policy(), whyCopy);
      }
      context.connection().memory().requireDevice(fetch.deviceTag());
      context.peer().requireFits(request(), "the request");
      if (!context.streams().tryOpen(this)) {
        return Turn.PARKED;
      }
      reply = new InboundTransfer(context.receiver(), fetch.key(), this);
      context.send(request());
      return Turn.DONE;
    }

    private Message request() {
      return new Message.Request(
          id, keyBytes, fetch.layoutTags(), fetch.deviceTag().toByte(), fetch.minAlignment(), 0);
    }

    @Override
    public void onDescriptor(Message.Descriptor message) throws Refusal {
      if (reply == null) {
        throw InboundTransfer.notDone();
      }
      chargeHeap(message.descriptor().length);
      reply.begin(message);
      context().streams().setAwaitsPeer(this, true);
    }

    @Override
    public AccessPolicy policy() {
      return fetch.policy();
    }

    @Override
    public void onPart(TensorDescriptor descriptor, long totalBytes, boolean isFirst)
        throws Refusal {
      List<Integer> layouts = fetch.layoutTags();
      if (isFirst && !layouts.isEmpty() && !layouts.contains(descriptor.layout().toByte())) {
        throw new Refusal(
            Rule.LAYOUT_UNAVAILABLE, "the reply is " + descriptor + ", not in a layout asked for");
      }
      requirePlaced(descriptor, fetch.deviceTag(), fetch.minAlignment());
      future.addTotal(totalBytes);
    }

    @Override
    public void onProgress(long bytes) {
      future.addTransferred(bytes);
    }

    @Override
    @Nullable InboundTransfer inbound() {
      return reply;
    }

    @Override
    void onPartEnd(InboundTransfer ended) throws Refusal {
      if (ended.isWhole()) {
        reply = null;
        finishArriving(List.of(ended));
      }
    }

    @Override
    void onWhole(List<DefaultReceivedTensor> tensors) {
      if (!succeed(tensors.getFirst())) {
        tensors.getFirst().close();
      }
    }

    @Override
    void releaseInbound() {
      if (reply != null) {
        reply.discard();
      }
    }
  }

  /** Refuses a reply that is not where it was asked to be. */
  static void requirePlaced(TensorDescriptor reply, DeviceTag device, long minAlignment)
      throws Refusal {
    for (BufferHandle handle : reply.buffers()) {
      if (!handle.deviceTag().equals(device)
          || (handle.byteSize() != 0 && handle.alignment() < minAlignment)) {
        throw new Refusal(
            Rule.DEVICE_UNAVAILABLE,
            "the reply has a buffer of "
                + handle
                + "; we asked for "
                + device
                + ", aligned to "
                + minAlignment);
      }
    }
  }
}
