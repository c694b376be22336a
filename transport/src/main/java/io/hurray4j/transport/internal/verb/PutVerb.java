package io.hurray4j.transport.internal.verb;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.receive.DescriptorCheck;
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
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Put: the client sends a tensor under a key, and the server acknowledges each of its parts. */
public final class PutVerb {
  private final Context context;
  private final Application application;
  private final StreamQuota quota;

  /** The server's half for one connection. */
  public PutVerb(Context context, Application application) {
    this.context = context;
    this.application = application;
    this.quota = new StreamQuota(context.connection().limits());
  }

  /** Takes the message that begins a put, or its next member. */
  public void onPut(Message.Put put) throws Refusal {
    Streams streams = context.streams();
    if (streams.get(put.streamId()) instanceof Inbound earlier) {
      earlier.beginPart(put);
    } else if (!streams.dropsPuts(put.streamId())) {
      Inbound stream = new Inbound(DescriptorCheck.mayBeHead(put.descriptor()));
      streams.accept(stream, put.streamId(), quota);
      stream.begin(put);
    }
  }

  /** A put at the server, from its first message until the application has answered. */
  private final class Inbound extends Stream implements DefaultReceivedTensor.Answer {
    private final AtomicBoolean answered = new AtomicBoolean();
    private @Nullable InboundTransfer transfer;
    private boolean hasMoreParts;

    Inbound(boolean isComposite) {
      this.hasMoreParts = isComposite;
    }

    @Override
    Context context() {
      return context;
    }

    void begin(Message.Put put) throws Refusal {
      String key = MessageCodec.key(MessageCodec.TENSOR_PUT, put.key());
      transfer = new InboundTransfer(context.receiver(), key, Expectation.ANY);
      context.streams().setAwaitsPeer(this, true);
      beginPart(put);
    }

    void beginPart(Message.Put put) throws Refusal {
      if (transfer == null) {
        throw InboundTransfer.notDone();
      }
      quota.addHeader(this, put.key().length + put.descriptor().length);
      transfer.begin(put.descriptor(), put.totalBytes());
    }

    @Override
    @Nullable InboundTransfer inbound() {
      return transfer;
    }

    @Override
    void onPartEnd(InboundTransfer ended) throws Refusal {
      if (ended.isWhole()) {
        transfer = null;
        hasMoreParts = false;
        finishArriving(List.of(ended));
      } else {
        context.connection().out().acknowledge(id);
      }
    }

    @Override
    void onWhole(List<DefaultReceivedTensor> tensors) {
      tensors.getFirst().awaitAnswer(this);
      application.onPut(tensors.getFirst(), context.connection().link());
    }

    @Override
    public void answerNow(@Nullable Refusal refusal) {
      answered.setRelease(true);
      if (refusal != null) {
        giveUp(refusal);
      } else if (!isOver) {
        context.streams().finish(this);
        context.connection().out().acknowledge(id);
      }
    }

    @Override
    public boolean answerLater(@Nullable Refusal refusal) {
      if (answered.getAndSet(true)) {
        return false;
      }
      context.connection().tasks().post(() -> answerNow(refusal), ended -> {});
      return true;
    }

    @Override
    Streams.InFlight inFlight() {
      return hasMoreParts ? Streams.InFlight.MEMBER_PUTS : Streams.InFlight.ONE_TENSOR;
    }

    @Override
    void releaseInbound() {
      if (transfer != null) {
        transfer.discard();
      }
    }

    @Override
    void onFailed(Throwable cause) {
      answered.set(true);
    }
  }

  /** A put at the client, from when it is made until its last part is acknowledged. */
  public static final class Outbound extends ClientStream<Receipt> {
    private final String key;
    private final OutboundTransfer transfer;
    private int partsAcknowledged;

    /** Takes a hold on every buffer of {@code parts}. */
    public Outbound(String key, List<Tensor> parts, AccessPolicy policy) {
      byte[] keyBytes = Text.encode(key);
      Announcer announcer =
          (streamId, descriptor, total) -> new Message.Put(streamId, keyBytes, descriptor, total);
      this.key = key;
      this.transfer =
          new OutboundTransfer(
              parts,
              new OutboundTransfer.Terms(
                  announcer, policy, RequestedPlacement.AS_IT_IS, null, future::addTransferred));
      future.addTotal(transfer.totalBytes());
    }

    @Override
    protected String key() {
      return key;
    }

    @Override
    protected Turn takeTurn() throws Refusal, IOException {
      Sender sender = context().sender();
      if (!sender.prepare(this, transfer) || !context().streams().tryOpen(this)) {
        return Turn.PARKED;
      }
      Turn turn = sender.send(this, id, transfer);
      // The next part waits for this one's answer, or the peer could take it for a new tensor.
      return turn == Turn.DONE && !transfer.isSent() ? Turn.PARKED : turn;
    }

    @Override
    public void onAck() throws Refusal {
      if (partsAcknowledged == transfer.partsSent()) {
        throw noAnswerDue(id);
      }
      partsAcknowledged++;
      if (transfer.isSent()) {
        Receipt receipt = transfer.receipt();
        context().connection().metrics().sent(key, receipt.path(), transfer.totalBytes());
        succeed(receipt);
      } else {
        context().sender().resume(this);
      }
    }

    @Override
    void releaseOutbound() {
      transfer.release();
    }
  }
}
