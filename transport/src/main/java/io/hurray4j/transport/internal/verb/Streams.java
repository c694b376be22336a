package io.hurray4j.transport.internal.verb;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.transport.internal.connection.Connection;
import io.hurray4j.transport.internal.receive.InboundTransfer;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The table of a connection's streams. It alone opens and closes them, and sends their errors. */
public final class Streams {
  /** What may still come on a stream that an error has closed, the least first. */
  enum InFlight {
    /** The rest of one tensor, whose end frees the id. */
    ONE_TENSOR,
    /** Any number of an operation's tensors. A put is none of them, and begins a new transfer. */
    NAMED_TENSORS,
    /** The members of a composite, which are puts and must not be taken for new tensors. */
    MEMBER_PUTS
  }

  private final Connection connection;
  private final StreamTable open = new StreamTable();
  // A client's streams that have no id yet, by their serial numbers.
  private final StreamTable unopened = new StreamTable();
  // Streams that ended in an error, oldest first: what was in flight on them is dropped silently.
  private final SequencedMap<Integer, InFlight> failed = new LinkedHashMap<>();
  private long peerMessageBytes = Limits.MIN_MESSAGE_BYTES;
  private int lastId = Message.CONTROL_STREAM;
  private int lastSerial;
  private int awaitingPeer;
  private boolean closing;
  private boolean sendsFailures;

  public Streams(Connection connection) {
    this.connection = connection;
  }

  /** Sets the size to which errors are cut. */
  public void setPeerMessageBytes(long bytes) {
    peerMessageBytes = bytes;
  }

  /** Sends errors as {@code FAILURE} envelopes from here on. */
  public void sendFailures() {
    sendsFailures = true;
  }

  public boolean isEmpty() {
    return open.size() == 0 && unopened.size() == 0;
  }

  /** Returns whether the peer has begun a tensor or an operation, and not ended it. */
  public boolean awaitsPeer() {
    return awaitingPeer > 0;
  }

  public @Nullable Stream get(int id) {
    return open.get(id);
  }

  /** Returns whether an error has closed this id, and nothing has opened it since. */
  public boolean hasFailed(int id) {
    return failed.containsKey(id);
  }

  /** Returns the stream that a part of a tensor is for, or null if an error has closed it. */
  public @Nullable Stream findForTensor(int id) throws Refusal {
    Stream stream = open.get(id);
    if (stream == null && !hasFailed(id)) {
      throw Stream.noTensorDue(id);
    }
    return stream;
  }

  public void onAck(int id) throws Refusal {
    Stream stream = open.get(id);
    if (stream != null) {
      stream.onAck();
    } else if (!hasFailed(id)) {
      throw Stream.noAnswerDue(id);
    }
  }

  /** Returns the memory for a data frame's next bytes to be read into, if it has any yet. */
  public @Nullable ByteBuf readTarget(int id, long offset, int mostBytes) {
    Stream stream = open.get(id);
    InboundTransfer transfer = stream == null ? null : stream.inbound();
    return transfer == null ? null : transfer.readTarget(offset, mostBytes);
  }

  /** Returns whether a put on this id is a member of a composite that was refused. */
  boolean dropsPuts(int id) {
    return !failed.isEmpty() && failed.get(id) == InFlight.MEMBER_PUTS;
  }

  /** Frees the id of a refused put, whose last message has now come. */
  public void onEndOfClosed(int id) {
    failed.remove(id, InFlight.ONE_TENSOR);
  }

  /** Notes that a closed id held an operation, which a refused envelope could not show. */
  public void onNameOfClosed(int id) {
    failed.replace(id, InFlight.ONE_TENSOR, InFlight.NAMED_TENSORS);
  }

  /** Notes that a closed id held a composite, which a skipped put could not show at once. */
  public void onHeadOfClosed(int id) {
    failed.replace(id, InFlight.MEMBER_PUTS);
  }

  /** Opens a stream that the peer has begun. */
  void accept(Stream stream, int id, StreamQuota quota) throws Refusal {
    try {
      if (id == 0) {
        throw new Refusal(Rule.STREAM_ID_RESERVED, "stream 0 cannot carry a tensor");
      }
      if (open.get(id) != null) {
        throw Refusal.unexpected("the stream's earlier transfer has not ended");
      }
      if (closing) {
        throw new Refusal(Rule.CONNECTION_CLOSING, "the server is closing");
      }
      quota.open(stream);
    } catch (Refusal refusal) {
      failed.put(id, stream.inFlight());
      throw refusal;
    }
    stream.serial = ++lastSerial;
    register(stream, id);
  }

  /** Takes in a stream that this end has begun, and that will ask for an id when its turn comes. */
  void add(Stream stream) {
    stream.serial = ++lastSerial;
    unopened.put(stream.serial, stream);
  }

  public boolean hasFreeId() {
    return open.size() < connection.limits().maxOpenStreams();
  }

  /** Gives one of our streams an id if it has none. Returns false if it is parked until it can. */
  boolean tryOpen(Stream stream) {
    if (stream.id != 0) {
      return true;
    }
    if (!hasFreeId()) {
      stream.context().sender().parkUntilStreamIsFree(stream);
      return false;
    }
    do {
      lastId++;
    } while (lastId == 0 || lastId == Message.CONTROL_STREAM || open.get(lastId) != null);
    unopened.remove(stream.serial);
    register(stream, lastId);
    return true;
  }

  private void register(Stream stream, int id) {
    if (!failed.isEmpty()) {
      failed.remove(id);
    }
    stream.id = id;
    open.put(id, stream);
  }

  /** Notes whether the peer owes the rest of something on this stream. */
  void setAwaitsPeer(Stream stream, boolean awaits) {
    if (stream.awaitsPeer != awaits) {
      stream.awaitsPeer = awaits;
      awaitingPeer += awaits ? 1 : -1;
    }
    if (!awaits) {
      addUnfinished(stream, -stream.unfinishedBytes);
    }
  }

  void addUnfinished(Stream stream, long bytes) {
    stream.unfinishedBytes += bytes;
    connection.memory().addUnfinished(bytes);
  }

  /** Closes a stream that has done its job, and frees its id. */
  void finish(Stream stream) {
    if (stream.isOver) {
      return;
    }
    stream.isOver = true;
    if (stream.id == 0) {
      unopened.remove(stream.serial);
    } else {
      open.remove(stream.id);
    }
    setAwaitsPeer(stream, false);
    stream.context().sender().remove(stream);
    connection.heap().refund(stream.heapBytes);
    if (stream.countedBy != null) {
      stream.countedBy.close(stream);
    }
  }

  /** Ends a stream from this side, and tells the peer if it knows of it. */
  void giveUp(Stream stream, Refusal refusal) {
    if (stream.isOver) {
      return;
    }
    if (stream.id == 0) {
      fail(stream, refusal.toException());
    } else {
      refuse(stream.id, refusal);
    }
  }

  /** Ends whatever is on an id at both ends. */
  public void refuse(int id, Refusal refusal) {
    Stream stream = close(id);
    if (stream != null) {
      stream.releaseInbound(); // So that its leases are released ahead of the error.
    }
    sendError(id, refusal);
    if (stream != null) {
      stream.onFailed(refusal.toException());
    }
  }

  /** Takes the peer's error. Leases last until they are released. */
  public void onPeerError(int id, Throwable cause) {
    Stream stream = close(id);
    if (stream != null) {
      stream.releaseInbound();
      stream.onFailed(cause);
    }
  }

  public void sendError(int id, Refusal refusal) {
    connection.metrics().refused(refusal);
    connection.out().drain();
    connection
        .out()
        .send(
            sendsFailures
                ? refusal.toEnvelope(id, peerMessageBytes)
                : refusal.toMessage(id, peerMessageBytes));
  }

  private @Nullable Stream close(int id) {
    Stream stream = open.get(id);
    InFlight rest = stream == null ? InFlight.ONE_TENSOR : stream.inFlight();
    failed.merge(id, rest, BinaryOperator.maxBy(Comparator.naturalOrder()));
    if (failed.size() > connection.limits().maxOpenStreams()) {
      failed.pollFirstEntry();
    }
    if (stream != null) {
      finish(stream);
    }
    return stream;
  }

  private void fail(Stream stream, Throwable cause) {
    if (!stream.isOver) {
      finish(stream);
      stream.releaseInbound();
      stream.onFailed(cause);
    }
  }

  /** Refuses every transfer that holds memory while the peer owes the rest of it. */
  public void dropUnfinished() {
    Refusal refusal =
        new Refusal(Rule.NO_ROOM, "this unfinished transfer held the room that others needed");
    for (Stream stream : open.inOrder()) {
      if (stream.unfinishedBytes > 0) {
        giveUp(stream, refusal);
      }
    }
  }

  /**
   * Ends every stream but the calls that have a timeout, if there are any such calls, and returns
   * whether there are.
   */
  public boolean keepOnlyTimedCalls(Refusal refusal) {
    Predicate<Stream> isTimed =
        stream -> stream instanceof ClientStream<?> own && own.hasOwnTimeout();
    List<Stream> streams = all();
    boolean anyTimed = streams.stream().anyMatch(isTimed);
    if (anyTimed) {
      streams.stream().filter(isTimed.negate()).forEach(stream -> giveUp(stream, refusal));
    }
    return anyTimed;
  }

  /** Lets what is open finish, and refuses what the peer begins from here on. */
  public void beginClosing() {
    closing = true;
    all().forEach(Stream::onClosing);
  }

  /** Lets go of what is arriving, ahead of {@link #end}. */
  public void releaseInbound() {
    open.inOrder().forEach(Stream::releaseInbound);
  }

  public void end(Throwable cause) {
    all().forEach(stream -> fail(stream, cause));
  }

  private List<Stream> all() {
    List<Stream> streams = new ArrayList<>(open.inOrder());
    streams.addAll(unopened.inOrder());
    return streams;
  }
}
