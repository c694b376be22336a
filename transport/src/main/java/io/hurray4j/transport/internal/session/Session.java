package io.hurray4j.transport.internal.session;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.SendQueueFullException;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.ConnectionMemory;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.connection.SessionTasks;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.receive.DeliveryQueue;
import io.hurray4j.transport.internal.receive.InboundTransfer;
import io.hurray4j.transport.internal.receive.Receiver;
import io.hurray4j.transport.internal.send.DefaultOutgoingTensor;
import io.hurray4j.transport.internal.send.OutboundTransfer;
import io.hurray4j.transport.internal.send.PendingFetch;
import io.hurray4j.transport.internal.send.PlaneSelector;
import io.hurray4j.transport.internal.send.SendTask;
import io.hurray4j.transport.internal.send.SendWindow;
import io.hurray4j.transport.internal.send.Sender;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The protocol for one end of one connection: a state machine over messages, which does no I/O of
 * its own. It runs on one thread. Its public methods, and a request's answers, may come from any.
 *
 * <p>A bad message ends its stream and nothing else. Only a failed hello, a stall or a broken side
 * channel ends the connection.
 */
public final class Session {

  private final Link link;

  private final boolean isClient;
  private final boolean deviceCopies;
  private final ConnectionMetrics meter;
  private final ConnectionMemory room;
  private final Outbox out;
  private final SessionTasks mailbox;
  private final SendWindow sendQueue;
  private final Handshake handshake;
  private final Sender sender;
  private final Receiver receiver;
  private final DeliveryQueue deliveries;
  private final Pings pings = new Pings();
  private boolean polling;
  private boolean ended;

  public Session(Link link, TransportOptions options, boolean isClient, ConnectionMetrics meter) {
    this.link = link;

    this.isClient = isClient;
    this.deviceCopies = options.deviceCopies();
    this.meter = meter;
    this.room = new ConnectionMemory(options);
    this.out = new Outbox(link);
    this.mailbox = new SessionTasks(link);
    this.sendQueue = new SendWindow(options.maxSendQueueBytes());
    this.handshake = new Handshake(link, out, room, meter, options, isClient);
    this.sender = new Sender(this, link, out, meter, options);
    this.receiver = new Receiver(this, out, room, options.limits());
    this.deliveries = new DeliveryQueue(mailbox, this::onWhole);
  }

  /** Returns where the application allocates what it sends. */
  public Allocator allocator() {
    Planes attachment = handshake.attachment();
    return attachment == null ? room.memory() : attachment.pool();
  }

  /** Returns where the application allocates what it sends from a device. */
  public DeviceContext deviceContext(DeviceTag device) {
    Planes attachment = handshake.attachment();
    DeviceContext pool =
        attachment != null && device.equals(DeviceTag.CUDA) ? attachment.gpuPool() : null;
    return pool != null ? pool : room.context(device);
  }

  public SendWindow sendQueue() {
    return sendQueue;
  }

  /** Queues a put for the next {@link #poll} after the handshake. */
  public void put(DefaultOutgoingTensor tensor) {
    OutboundTransfer shipment = tensor.take();
    submit(shipment, shipment.totalBytes());
  }

  /** Queues a request for the next {@link #poll} after the handshake. */
  public Transfer<ReceivedTensor> fetch(Fetch fetch) {
    PendingFetch job = new PendingFetch(fetch);
    submit(job, 0);
    return job.future;
  }

  public CompletableFuture<Duration> ping() {
    CompletableFuture<Duration> answer = new CompletableFuture<>();
    mailbox.post(() -> pings.send(answer, out), answer::completeExceptionally);
    return answer;
  }

  private void submit(SendTask job, long bytes) {
    if (!isClient) {
      job.fail(new IllegalStateException("only the client of a connection can put or fetch"));
      return;
    }
    try {
      job.weight = sendQueue.enter(bytes);
    } catch (SendQueueFullException full) {
      job.fail(full);
      return;
    }
    mailbox.add(
        () -> sender.enqueue(job),
        cause -> {
          sendQueue.leave(job.weight);
          job.fail(cause);
        });
    job.submittedTo(this);
  }

  public void cancel(SendTask job) {
    Refusal refusal = new Refusal(Rule.TRANSFER_CANCELLED, "the client gave it up");
    mailbox.post(() -> sender.giveUp(job, refusal), cause -> {});
  }

  void respond(DefaultTensorRequest.Placeholder request, OutboundTransfer reply) {
    mailbox.post(() -> sender.respond(request, reply), reply::fail);
  }

  void decline(DefaultTensorRequest.Placeholder request, Refusal refusal) {
    mailbox.post(() -> sender.giveUp(request, refusal), cause -> {});
  }

  public boolean isClient() {
    return isClient;
  }

  public ConnectionMemory room() {
    return room;
  }

  public SessionTasks mailbox() {
    return mailbox;
  }

  public void expectReply(PendingFetch request) {
    receiver.expect(request);
  }

  /** Returns whether the peer has begun a tensor and not ended it. */
  public boolean awaitsPeer() {
    return receiver.awaitsPeer();
  }

  /** Returns whether a transfer waits for the peer to read the side channel. */
  public boolean isBlocked() {
    return sender.isBlocked();
  }

  public @Nullable ByteBuf window(int streamId, long offset, int mostBytes) {
    return receiver.window(streamId, offset, mostBytes);
  }

  public void start() {
    meter.open();
    handshake.start();
  }

  /** Sends what other threads have asked for, and as much data as the link takes. */
  public void poll() {
    // Completing a future runs the application's code, which may write and flush again.
    if (polling || ended || !handshake.isDone()) {
      return;
    }
    polling = true;
    try {
      do {
        mailbox.runAll();
        Planes attachment = handshake.attachment();
        if (attachment != null) {
          attachment.poll();
        }
        sender.pump(handshake.router());
        out.drain();
      } while (!mailbox.isEmpty());
    } catch (IOException sideChannelBroken) {
      link.close(sideChannelBroken);
    } finally {
      polling = false;
    }
  }

  /** Takes a message. The bytes of a data frame are valid only during the call. */
  public void onMessage(Message message) {
    try {
      if (ended) {
        return;
      } else if (handshake.hasPeer()) {
        dispatch(message);
      } else {
        handshake.onFirstMessage(message);
      }
    } catch (Refusal refusal) {
      if (handshake.hasPeer()) {
        refuse(message.streamId(), refusal);
      } else {
        abort(message.streamId(), refusal);
      }
    } catch (IOException sideChannelBroken) {
      String why = String.valueOf(sideChannelBroken.getMessage());
      abort(message.streamId(), new Refusal(Rule.MESSAGE_MALFORMED, why));
    }
  }

  private void dispatch(Message message) throws Refusal, IOException {
    int id = message.streamId();
    switch (message) {
      case Message.Put put when !isClient -> receiver.onPut(put, handshake.descriptors());
      case Message.Enveloped enveloped -> onEnvelope(id, enveloped.envelope());
      case Message.DataEnd _ -> onEnd(id);
      case Message.PutAck _ when isClient -> onAck(id);
      case Message.Data data -> receiver.onData(data, handshake.router());
      case Message.Request request when !isClient -> onRequest(request);
      case Message.Descriptor reply when isClient ->
          receiver.onDescriptor(reply, handshake.descriptors());
      case Message.Failure failure -> onFailure(id, failure.toException());
      case Message.Ping _ -> out.send(new Message.Pong(id));
      case Message.Pong _ -> pings.onPong();
      case Message.Refused refused -> onRefused(refused);
      case Message.Hello _,
          Message.Put _,
          Message.PutAck _,
          Message.Request _,
          Message.Descriptor _ ->
          throw handshake.unexpected(message.getClass().getSimpleName() + " message");
    }
  }

  private void onEnvelope(int streamId, Envelope envelope) throws Refusal, IOException {
    switch (envelope.getKind()) {
      case ATTACH -> handshake.onAttach(streamId, envelope);
      case LOCATE -> receiver.onLocate(streamId, envelope, handshake.attachmentFor(envelope));
      case RETIRE -> handshake.attachmentFor(envelope).onRetire(envelope);
      case RELEASE -> handshake.attachmentFor(envelope).onRelease(envelope);
      case KIND_UNSPECIFIED, UNRECOGNIZED ->
          throw MessageCodec.malformed(
              MessageCodec.ENVELOPE, "no envelope has kind " + envelope.getKindValue());
    }
  }

  private void onAck(int streamId) throws Refusal {
    if (sender.isOpen(streamId) || !receiver.isClosed(streamId)) {
      sender.onAck(streamId);
    }
  }

  private void onEnd(int streamId) throws Refusal {
    InboundTransfer whole = receiver.onEnd(streamId);
    if (whole != null) {
      deliveries.add(whole);
    }
  }

  private void onWhole(
      InboundTransfer incoming, List<Tensor> tensors, @Nullable Throwable failure) {
    if (!receiver.remove(incoming)) {
      Workers.close(tensors);
      return;
    }
    if (failure != null) {
      refuse(incoming.streamId, Refusal.of(failure));
      return;
    }
    PlaneSelector router = handshake.router();
    TransferPath path = incoming.path(router.pathIfEmpty());
    boolean onGpu = incoming.borrowsDeviceMemory();
    String whyCopied =
        path.copies()
            ? router.whyReceivedCopy()
            : onGpu && deviceCopies ? "it was copied on the device, to outlive its sender" : null;
    DefaultReceivedTensor delivery =
        new DefaultReceivedTensor(incoming.key, tensors, path, whyCopied, onGpu && !deviceCopies);
    meter.received(incoming.key, path, incoming.totalBytes());
    if (incoming.request != null) {
      sender.finish(incoming.request);
      if (!incoming.request.future.succeed(delivery)) {
        delivery.close();
      }
      return;
    }
    Refusal refusal = delivery.offer(link);
    if (refusal != null) {
      refuse(incoming.streamId, refusal);
    } else {
      out.acknowledge(incoming.streamId);
    }
  }

  private void onRequest(Message.Request request) throws Refusal {
    requireFree(request.streamId());
    DefaultTensorRequest.Placeholder stream =
        new DefaultTensorRequest.Placeholder(
            MessageCodec.key(MessageCodec.TENSOR_REQUEST, request.key()),
            RequestedPlacement.of(request));
    room.requireDevice(requireNonNull(stream.wish.device()));
    stream.streamId = request.streamId();
    stream.weight = MessageCodec.payloadLength(request);
    sender.reserve(stream);
    deliveries.inOrder(
        () -> {
          if (!stream.isOver) {
            link.deliver(new DefaultTensorRequest(this, stream));
          }
        });
    poll(); // An answer that is ready goes before those to later messages.
  }

  /** Refuses a stream on which a client may not begin a transfer. */
  public void requireFree(int streamId) throws Refusal {
    if (streamId == 0) {
      throw new Refusal(Rule.STREAM_ID_RESERVED, "stream 0 cannot carry a tensor");
    }
    if (sender.isOpen(streamId) || receiver.isOpen(streamId)) {
      throw new Refusal(Rule.UNEXPECTED_MESSAGE, "the stream's earlier transfer has not ended");
    }
  }

  private void onRefused(Message.Refused refused) throws Refusal {
    if (refused.type() == MessageCodec.ERROR) {
      // An error is never answered with another, or two peers could trade them for ever.
      onFailure(refused.streamId(), refused.refusal().toException());
    } else if (refused.type() != MessageCodec.TENSOR_DATA
        || !receiver.isClosed(refused.streamId())) {
      throw refused.refusal();
    }
  }

  private void onFailure(int streamId, Throwable cause) {
    Planes attachment = handshake.attachment();
    if (attachment != null && cause instanceof TransferException error) {
      attachment.onPeerError(streamId, error);
    }
    if (!handshake.onFailure(streamId, cause)) {
      receiver.close(streamId);
      sender.fail(streamId, cause);
    }
  }

  /** Ends a stream at both ends. */
  public void refuse(int streamId, Refusal refusal) {
    receiver.close(streamId);
    sendError(streamId, refusal);
    sender.fail(streamId, refusal.toException());
  }

  /** Tells the peer why, and ends the connection. */
  public void abort(int streamId, Refusal refusal) {
    sendError(streamId, refusal);
    link.close(refusal.toException());
  }

  private void sendError(int streamId, Refusal refusal) {
    if (!ended) {
      meter.refused(refusal);
      out.drain();
      out.send(refusal.toMessage(streamId, handshake.peerMessageBytes()));
    }
  }

  /** Sends the acknowledgements that are being held. */
  public void drain() {
    out.drain();
  }

  public void end(Throwable cause) {
    if (!ended) {
      ended = true;
      receiver.end();
      deliveries.end();
      handshake.end();
      room.end();
      meter.close();
      mailbox.end(cause);
      sender.end(cause);
      pings.end(cause);
    }
  }
}
