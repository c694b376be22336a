package io.hurray4j.transport.internal;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The sending half of a session: a client's puts and requests, or a server's replies. */
final class Sender {
  private final Session session;
  private final Link link;
  private final Outbox out;
  private final Meter meter;
  private final Limits limits;
  private final Schedule schedule;

  /** The jobs that have a stream, until they are answered or, on a server, sent. */
  private final Map<Integer, Job> streams = new HashMap<>();

  private int lastStreamId = Session.CONTROL_STREAM;
  private long requestBytes;
  private boolean blocked;

  Sender(Session session, Link link, Outbox out, Meter meter, TransportOptions options) {
    this.session = session;
    this.link = link;
    this.out = out;
    this.meter = meter;
    this.limits = options.limits();
    this.schedule = new Schedule(options.interleaving());
  }

  boolean isOpen(int streamId) {
    return streams.containsKey(streamId);
  }

  /** Returns whether a transfer waits for the peer to read the side channel. */
  boolean isBlocked() {
    return blocked;
  }

  void enqueue(Job job) {
    schedule.add(job);
  }

  /** Keeps a request's stream while the application answers it. */
  void reserve(PendingRequest.Placeholder request) throws Refusal {
    Refusal.requireRoomToOpen(streams.size(), requestBytes + request.weight, limits);
    requestBytes += request.weight;
    streams.put(request.streamId, request);
  }

  void respond(PendingRequest.Placeholder request, Shipment reply) {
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
  void pump(Router router) throws IOException {
    blocked = false;
    while (!blocked && link.isWritable()) {
      Job job = schedule.next(streamIsFree());
      if (job == null) {
        return;
      }
      try {
        if (job instanceof Shipment shipment) {
          ship(shipment, router);
        } else {
          request((Fetching) job, router);
        }
      } catch (Refusal refusal) {
        giveUp(job, refusal);
      }
      // Data frames are left to gather, since their cost is the kernel's.
      if (job instanceof Shipment shipment
          && shipment.route != null
          && !shipment.route.plane().path().copies()) {
        link.checkpoint();
      }
    }
  }

  private void request(Fetching job, Router router) throws Refusal {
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

  private static Message requestOn(int streamId, Fetching job) {
    Fetch fetch = job.fetch;
    return new Message.Request(
        streamId,
        job.keyBytes,
        fetch.layoutTags(),
        fetch.deviceTag().toByte(),
        fetch.minAlignment(),
        0);
  }

  private void ship(Shipment shipment, Router router) throws Refusal, IOException {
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
  private boolean route(Shipment shipment, Router router) throws Refusal {
    for (Parcel parcel : shipment.parcels) {
      if (!parcel.isLoaded()) {
        router.requireCopyAllowed(shipment.policy, "a buffer is not loaded yet");
        offload(shipment, Parcel::load);
        return false;
      }
    }
    Route route = router.route(shipment);
    shipment.route = route;
    for (Parcel parcel : shipment.parcels) {
      if (route.plane().mustPrepare(parcel)) {
        offload(shipment, route.plane()::prepare);
        return false;
      }
    }
    return true;
  }

  private void offload(Shipment shipment, Parcel.Work work) {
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
  private void onPartSent(Shipment shipment) {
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
  private boolean open(Job job) {
    if (job.streamId != 0) {
      return true;
    }
    if (!streamIsFree()) {
      schedule.parkUntilStreamIsFree(job);
      return false;
    }
    do {
      lastStreamId++;
    } while (lastStreamId == 0 || lastStreamId == Session.CONTROL_STREAM || isOpen(lastStreamId));
    job.streamId = lastStreamId;
    streams.put(job.streamId, job);
    return true;
  }

  void onAck(int streamId) throws Refusal {
    if (!(streams.get(streamId) instanceof Shipment put)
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

  private void succeed(Shipment shipment) {
    Receipt receipt = requireNonNull(shipment.route).receipt();
    meter.sent(shipment.key, receipt.path(), shipment.totalBytes());
    finish(shipment);
    shipment.future().succeed(receipt);
  }

  /** Ends a job from this side, and tells the peer if it knows of it. */
  void giveUp(Job job, Refusal refusal) {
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
  void fail(int streamId, Throwable cause) {
    Job job = streams.get(streamId);
    if (job != null) {
      fail(job, cause);
    }
  }

  private void fail(Job job, Throwable cause) {
    if (!job.isOver) {
      finish(job);
      job.fail(cause);
    }
  }

  /** Forgets a job, whose future is completed next. */
  void finish(Job job) {
    job.isOver = true;
    schedule.remove(job);
    streams.remove(job.streamId, job);
    if (session.isClient()) {
      session.sendQueue().leave(job.weight);
    } else {
      requestBytes -= job.weight;
    }
  }

  void end(Throwable cause) {
    List.copyOf(streams.values()).forEach(job -> fail(job, cause));
    schedule.all().forEach(job -> fail(job, cause));
  }
}
