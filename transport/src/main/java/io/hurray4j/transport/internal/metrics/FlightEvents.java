package io.hurray4j.transport.internal.metrics;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Counters;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.wire.Refusal;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Enabled;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.FlightRecorderListener;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Period;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

/** The transport's JFR events. None is even loaded until something starts the flight recorder. */
@SuppressWarnings({"UnusedVariable", "NullAway.Init"}) // The recorder reads the fields.
public final class FlightEvents {
  private static volatile boolean recording;

  // Guarded by the class.
  private static int users;
  private static @Nullable Subscription subscription;

  private FlightEvents() {}

  @Name("io.hurray4j.Counters")
  @Label("Transport Counters")
  @Category("hurray4j")
  @Period("1 s")
  @StackTrace(false)
  static final class CountersEvent extends Event {
    long connections;
    long liveLeases;
    long tensorsSent;
    long tensorsReceived;
    long refusals;
    @DataAmount long socketBytes;
    @DataAmount long sentBySharedMemory;
    @DataAmount long sentBySocket;
    @DataAmount long sentByCudaIpc;
    @DataAmount long receivedBySharedMemory;
    @DataAmount long receivedBySocket;
    @DataAmount long receivedByCudaIpc;
  }

  @Name("io.hurray4j.Transfer")
  @Label("Tensor Transfer")
  @Category("hurray4j")
  @Enabled(false)
  @StackTrace(false)
  static final class TransferEvent extends Event {
    String key;
    boolean sent;
    String path;
    @DataAmount long bytes;
  }

  @Name("io.hurray4j.Refusal")
  @Label("Refusal")
  @Category("hurray4j")
  @StackTrace(false)
  static final class RefusalEvent extends Event {
    String rule;
    int errorCode;
    String text;
  }

  /**
   * Notes one more connection or server. The recorder refers to us only while there is one, since
   * it would keep our class loader alive.
   */
  public static synchronized void retain() {
    if (users++ == 0) {
      subscription = new Subscription();
      FlightRecorder.addListener(subscription);
    }
  }

  /** Undoes one {@link #retain}. */
  public static synchronized void release() {
    if (--users == 0) {
      requireNonNull(subscription).cancel();
      subscription = null;
    }
  }

  // The recorder calls it under a lock that retain() may wait for, so it takes none of ours.
  private static final class Subscription implements FlightRecorderListener, Runnable {
    private volatile boolean cancelled;

    @Override
    public void recorderInitialized(FlightRecorder recorder) {
      FlightRecorder.register(TransferEvent.class);
      FlightRecorder.register(RefusalEvent.class);
      FlightRecorder.addPeriodicEvent(CountersEvent.class, this);
      recording = true;
      if (cancelled) {
        FlightRecorder.removePeriodicEvent(this);
      }
    }

    @Override
    public void run() {
      counters();
    }

    void cancel() {
      cancelled = true;
      FlightRecorder.removeListener(this);
      if (recording) {
        FlightRecorder.removePeriodicEvent(this);
        counters(); // So that a recording ends with the final counts.
      }
    }
  }

  private static void counters() {
    Counters now = Counters.ofProcess();
    CountersEvent event = new CountersEvent();
    event.connections = now.connections();
    event.liveLeases = now.liveLeases();
    event.tensorsSent = now.tensorsSent();
    event.tensorsReceived = now.tensorsReceived();
    event.refusals = now.refusals().values().stream().mapToLong(Long::longValue).sum();
    event.socketBytes = now.socketBytes();
    event.sentBySharedMemory = now.bytesSent().getOrDefault(TransferPath.SHARED_MEMORY, 0L);
    event.sentBySocket = now.bytesSent().getOrDefault(TransferPath.SOCKET, 0L);
    event.sentByCudaIpc = now.bytesSent().getOrDefault(TransferPath.CUDA_IPC, 0L);
    event.receivedBySharedMemory = now.bytesReceived().getOrDefault(TransferPath.SHARED_MEMORY, 0L);
    event.receivedBySocket = now.bytesReceived().getOrDefault(TransferPath.SOCKET, 0L);
    event.receivedByCudaIpc = now.bytesReceived().getOrDefault(TransferPath.CUDA_IPC, 0L);
    event.commit();
  }

  static void transfer(String key, boolean sent, TransferPath path, long bytes) {
    if (recording) {
      TransferEvent event = new TransferEvent();
      if (event.isEnabled()) {
        event.key = Text.quote(key);
        event.sent = sent;
        event.path = path.toString();
        event.bytes = bytes;
        event.commit();
      }
    }
  }

  static void refusal(Refusal refusal) {
    if (recording) {
      RefusalEvent event = new RefusalEvent();
      event.rule = refusal.rule().name();
      event.errorCode = refusal.code();
      event.text = Text.escape(refusal.text());
      event.commit();
    }
  }
}
