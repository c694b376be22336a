package io.hurray4j.transport.internal.send;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.transport.internal.connection.Link;
import io.hurray4j.transport.internal.connection.Outbox;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.session.DefaultTensorRequest;
import io.hurray4j.transport.internal.session.Session;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The sending half of a session: a client's puts and requests, or a server's replies. */
public final class Sender {
  private final Session session;
  private final Link link;
  private final Outbox out;
  private final ConnectionMetrics meter;
  private final Limits limits;
  private final SendScheduler schedule;

  /** The jobs that have a stream, until they are answered or, on a server, sent. */
  private final Map<Integer, SendTask> streams = new HashMap<>();

  private int lastStreamId = Message.CONTROL_STREAM;
  private long requestBytes;
  private boolean blocked;

  public Sender(
      Session session, Link link, Outbox out, ConnectionMetrics meter, TransportOptions options) {
    this.session = session;
    this.link = link;
    this.out = out;
    this.meter = meter;
    this.limits = options.limits();
    this.schedule = new SendScheduler(options.interleaving());
  }

  public boolean isOpen(int streamId) {
    return streams.containsKey(streamId);
  }

  /** Returns whether a transfer waits for the peer to read the side channel. */
  public boolean isBlocked() {
    return blocked;
  }

  public void enqueue(SendTask job) {
    schedule.add(job);
  }

  /** Keeps a request's stream while the application answers it. */
  public void reserve(DefaultTensorRequest.Placeholder request) throws Refusal {
    Refusal.requireRoomToOpen(streams.size(), requestBytes + request.weight, limits);
    requestBytes += request.weight;
    streams.put(request.streamId, request);
  }

  public void respond(DefaultTensorRequest.Placeholder request, OutboundTransfer reply) {
    if (request.isOver) {
      reply.releaseBuffers();
    } else {
      reply.streamId = request.streamId;
      reply.weight = request.weight;
      streams.put(reply.streamId, reply);
      schedule.add(reply);
    }
  }

  /** Gives jobs their turns for as long as the link takes more. */
  public void pump(PlaneSelector router) throws IOException {
    blocked = false;
    while (!blocked && link.isWritable()) {
      SendTask job = schedule.next(streamIsFree());
      if (job == null) {
        return;
      }
      try {
        if (job instanceof OutboundTransfer shipment) {
          ship(shipment, router);
        } else {
          request((PendingFetch) job, router);
        }
      } catch (Refusal refusal) {
        giveUp(job, refusal);
      }
      // Data frames are left to gather, since their cost is the kernel's.
      if (job instanceof OutboundTransfer shipment
          && shipment.route != null
          && !shipment.route.plane().path().copies()) {
        link.checkpoint();
      }
    }
  }

  private void request(PendingFetch job, PlaneSelector router) throws Refusal {
    Fetch fetch = job.fetch;
    String whyCopy = router.whyAllCopy();
    if (whyCopy != null) {
      router.requireCopyAllowed(fetch.policy(), whyCopy);
    }
    session.room().requireDevice(fetch.deviceTag());
    router.requireFits(requestOn(0, job), "the request");
    if (open(job)) {
      schedule.remove(job);
      session.expectReply(job);
      out.send(requestOn(job.streamId, job));
    }
  }

  private static Message requestOn(int streamId, PendingFetch job) {
    Fetch fetch = job.fetch;
    return new Message.Request(
        streamId,
        job.keyBytes,
        fetch.layoutTags(),
        fetch.deviceTag().toByte(),
        fetch.minAlignment(),
        0);
  }

  private void ship(OutboundTransfer shipment, PlaneSelector router) throws Refusal, IOException {
    if ((shipment.route == null && !route(shipment, router))
        || !schedule.admit(shipment)
        || !open(shipment)) {
      return;
    }
    switch (shipment.advance(out)) {
      case MORE -> schedule.resume(shipment);
      case BLOCKED -> {
        schedule.resume(shipment);
        blocked = true;
        link.wakeLater();
      }
      case PART_SENT -> onPartSent(shipment);
    }
  }

  /** Chooses how a shipment goes. Returns false if a worker has to get it ready first. */
  private boolean route(OutboundTransfer shipment, PlaneSelector router) throws Refusal {
    for (OutboundPart parcel : shipment.parcels) {
      if (!parcel.isLoaded()) {
        router.requireCopyAllowed(shipment.policy, "a buffer is not loaded yet");
        offload(shipment, OutboundPart::load);
        return false;
      }
    }
    SendPlan route = router.route(shipment);
    shipment.route = route;
    for (OutboundPart parcel : shipment.parcels) {
      if (route.plane().mustPrepare(parcel)) {
        offload(shipment, route.plane()::prepare);
        return false;
      }
    }
    return true;
  }

  private void offload(OutboundTransfer shipment, OutboundPart.Work work) {
    session
        .mailbox()
        .offload(
            shipment.onEachParcel(work),
            failure -> {
              if (failure != null) {
                giveUp(shipment, Refusal.of(failure));
              } else if (!shipment.isOver) {
                schedule.resume(shipment);
              }
            },
            () -> {});
  }

  // The next part of a put waits for its answer, or the peer could take it for a new tensor.
  private void onPartSent(OutboundTransfer shipment) {
    if (shipment.isSent()) {
      schedule.remove(shipment);
      shipment.releaseBuffers();
      if (shipment.wish.isRequest()) {
        succeed(shipment);
      }
    } else if (shipment.wish.isRequest()) {
      schedule.resume(shipment);
    }
  }

  private boolean streamIsFree() {
    return streams.size() < limits.maxOpenStreams();
  }

  /** Gives a job a stream if it has none. Returns false if it has to wait for one. */
  private boolean open(SendTask job) {
    if (job.streamId != 0) {
      return true;
    }
    if (!streamIsFree()) {
      schedule.parkUntilStreamIsFree(job);
      return false;
    }
    do {
      lastStreamId++;
    } while (lastStreamId == 0 || lastStreamId == Message.CONTROL_STREAM || isOpen(lastStreamId));
    job.streamId = lastStreamId;
    streams.put(job.streamId, job);
    return true;
  }

  public void onAck(int streamId) throws Refusal {
    if (!(streams.get(streamId) instanceof OutboundTransfer put)
        || put.partsAcknowledged == put.partsSent) {
      throw new Refusal(
          Rule.UNEXPECTED_MESSAGE,
          "no whole tensor awaits an answer on stream " + Integer.toUnsignedString(streamId));
    }
    put.partsAcknowledged++;
    if (put.isSent()) {
      succeed(put);
    } else {
      schedule.resume(put);
    }
  }

  private void succeed(OutboundTransfer shipment) {
    Receipt receipt = requireNonNull(shipment.route).receipt();
    meter.sent(shipment.key, receipt.path(), shipment.totalBytes());
    finish(shipment);
    shipment.future().succeed(receipt);
  }

  /** Ends a job from this side, and tells the peer if it knows of it. */
  public void giveUp(SendTask job, Refusal refusal) {
    if (job.isOver) {
      return;
    }
    if (job.streamId != 0) {
      session.refuse(job.streamId, refusal);
    } else {
      fail(job, refusal.toException());
    }
  }

  /** Fails the job on a stream, if there is one. Its leases last until they are released. */
  public void fail(int streamId, Throwable cause) {
    SendTask job = streams.get(streamId);
    if (job != null) {
      fail(job, cause);
    }
  }

  private void fail(SendTask job, Throwable cause) {
    if (!job.isOver) {
      finish(job);
      job.fail(cause);
    }
  }

  /** Forgets a job, whose future is completed next. */
  public void finish(SendTask job) {
    job.isOver = true;
    schedule.remove(job);
    streams.remove(job.streamId, job);
    if (session.isClient()) {
      session.sendQueue().leave(job.weight);
    } else {
      requestBytes -= job.weight;
    }
  }

  public void end(Throwable cause) {
    List.copyOf(streams.values()).forEach(job -> fail(job, cause));
    schedule.all().forEach(job -> fail(job, cause));
  }
}
