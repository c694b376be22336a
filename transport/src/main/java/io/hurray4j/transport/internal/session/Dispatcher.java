package io.hurray4j.transport.internal.session;

import io.hurray4j.transport.TransferException;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.verb.Application;
import io.hurray4j.transport.internal.verb.Context;
import io.hurray4j.transport.internal.verb.FetchVerb;
import io.hurray4j.transport.internal.verb.OperationVerb;
import io.hurray4j.transport.internal.verb.PutVerb;
import io.hurray4j.transport.internal.verb.Stream;
import io.hurray4j.transport.internal.verb.Streams;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Gives each message after the hello to the verb, the stream or the plane that it is for. */
final class Dispatcher {
  /** The verbs that a peer can begin, which only a server has. */
  private record ServerVerbs(PutVerb puts, FetchVerb fetches, OperationVerb operations) {}

  private final Context context;
  private final Streams streams;
  private final Planes planes;
  private final Handshake handshake;
  private final @Nullable ServerVerbs verbs;
  private final Runnable poll;

  /**
   * A dispatcher for a server that serves {@code application}; or if that is null, for a client.
   *
   * @param poll sends the answers that are ready
   */
  Dispatcher(
      Context context, Handshake handshake, @Nullable Application application, Runnable poll) {
    this.context = context;
    this.streams = context.streams();
    this.planes = context.planes();
    this.handshake = handshake;
    this.poll = poll;
    this.verbs =
        application == null
            ? null
            : new ServerVerbs(
                new PutVerb(context, application),
                new FetchVerb(context, application),
                new OperationVerb(context, application));
  }

  /**
   * Takes a message.
   *
   * @throws Refusal to end the message's stream
   * @throws IOException if the side channel is broken, which ends the connection
   */
  void dispatch(Message message) throws Refusal, IOException {
    int id = message.streamId();
    switch (message) {
      case Message.Put put -> serverVerbs("Put message").puts.onPut(put);
      case Message.Enveloped enveloped -> onEnvelope(id, enveloped.envelope());
      case Message.Inline inline -> onInline(id, inline);
      case Message.DataEnd ignored -> onEnd(id);
      case Message.PutAck ignored when verbs == null -> streams.onAck(id);
      case Message.Data data -> {
        Stream stream = streams.findForTensor(id);
        if (stream != null) {
          stream.onData(data);
        }
      }
      case Message.Descriptor descriptor -> {
        Stream stream = streams.findForTensor(id);
        if (stream != null) {
          stream.onDescriptor(descriptor);
        }
      }
      case Message.Request request -> {
        serverVerbs("Request message").fetches.onRequest(request);
        poll.run(); // An answer that is ready goes before those to later messages.
      }
      case Message.Failure failure -> onFailure(id, failure.toException());
      // A server takes the pong to mean that its earlier replies were not refused, so a client
      // first finishes placing them. A server answers at once, to show that it is alive.
      case Message.Ping ignored when verbs == null ->
          context.receiver().deliveries().inOrder(() -> context.pings().onPing(id));
      case Message.Ping ignored -> context.pings().onPing(id);
      case Message.Pong ignored -> context.pings().onPong();
      case Message.Refused refused -> onRefused(refused);
      case Message.SkippedHead ignored -> streams.onHeadOfClosed(id);
      case Message.Hello ignored ->
          throw handshake.unexpected(message.getClass().getSimpleName() + " message");
      case Message.PutAck ignored ->
          throw handshake.unexpected(message.getClass().getSimpleName() + " message");
    }
  }

  private void onEnvelope(int id, Envelope envelope) throws Refusal, IOException {
    if (envelope.getWantsFailures() && verbs != null) {
      streams.sendFailures();
    }
    if (envelope.getWantsInline()) {
      context.sender().inliner().onOffer();
    }
    switch (envelope.getKind()) {
      case FAILURE -> {
        if (verbs != null) {
          throw handshake.unexpected("FAILURE envelope");
        }
        onFailure(id, Refusal.read(envelope.getFailure()));
      }
      case ATTACH -> handshake.onAttach(id, envelope);
      case LOCATE -> onLocator(id, envelope);
      case RETIRE -> planes.onRetire(envelope);
      case RELEASE -> planes.onRelease(envelope);
      case NAME, RESULT -> {
        Stream stream = streams.findForTensor(id);
        if (stream != null) {
          stream.onEnvelope(envelope);
        } else {
          streams.onNameOfClosed(id);
        }
      }
      case CALL, LIST, DELETE, WAIT, PUT_ALL, FETCH_ALL, REPLACE_ALL, FETCH_NEWER, LIST_HOLDERS -> {
        serverVerbs("operation").operations.onOperation(id, envelope);
        poll.run();
      }
      case KIND_UNSPECIFIED, UNRECOGNIZED ->
          throw MessageCodec.malformed(
              MessageCodec.ENVELOPE, MessageCodec.UNKNOWN_KIND + envelope.getKindValue());
    }
  }

  // It takes the steps of the messages that it stands for, and so passes all their checks.
  private void onInline(int id, Message.Inline inline) throws Refusal, IOException {
    onEnvelope(id, inline.envelope());
    for (Message.InlineTensor tensor : inline.tensors()) {
      Stream stream = streams.findForTensor(id);
      if (stream == null) {
        return;
      }
      int size = tensor.bytes().readableBytes();
      stream.onEnvelope(
          Envelope.newBuilder().setKind(Envelope.Kind.NAME).setName(tensor.name()).build());
      stream.onDescriptor(new Message.Descriptor(id, tensor.descriptor(), size, 0, 1));
      stream.requireInbound().markInline();
      if (size > 0) {
        stream.onData(new Message.Data(id, 0, tensor.bytes()));
      }
      stream.onEnd();
    }
  }

  // A locator starts a lease even where its stream has closed, and that lease has to be released.
  private void onLocator(int id, Envelope locator) throws Refusal, IOException {
    DataPlane plane = planes.admit(locator);
    boolean used = false;
    try {
      Stream stream = streams.findForTensor(id);
      if (stream != null) {
        stream.onLocator(plane, locator);
        used = true;
      }
    } finally {
      planes.settle(plane, locator, used);
    }
  }

  private void onEnd(int id) throws Refusal {
    Stream stream = streams.findForTensor(id);
    if (stream != null) {
      stream.onEnd();
    } else if (verbs != null) {
      streams.onEndOfClosed(id);
    }
  }

  private void onRefused(Message.Refused refused) throws Refusal {
    if (refused.type() == MessageCodec.ERROR) {
      // An error is never answered with another, or two peers could trade them for ever.
      onFailure(refused.streamId(), refused.refusal().toException());
    } else if (refused.type() != MessageCodec.TENSOR_DATA
        || !streams.hasFailed(refused.streamId())) {
      throw refused.refusal();
    }
  }

  private void onFailure(int id, Throwable cause) {
    if (cause instanceof TransferException error) {
      planes.onPeerError(id, error);
    }
    if (!handshake.onFailure(id, cause)) {
      streams.onPeerError(id, cause);
    }
  }

  private ServerVerbs serverVerbs(String forWhat) throws Refusal {
    if (verbs == null) {
      throw handshake.unexpected(forWhat);
    }
    return verbs;
  }
}
