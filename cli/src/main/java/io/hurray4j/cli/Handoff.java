package io.hurray4j.cli;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.Text;
import io.hurray4j.codec.internal.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A receiver in a second process, the connection to it, and the record of what it was handed. */
final class Handoff implements AutoCloseable {
  /** One buffer, as the receiver found it. */
  record Delivered(String key, BufferHandle handle, String sha256) {}

  private record Sent(
      String key,
      List<String> sha256,
      CompletableFuture<Receipt> receipt,
      long start,
      CompletableFuture<Long> answered) {}

  private static final int BATCH_TENSORS = 256;
  private static final long BATCH_BYTES = 64 << 20;

  private final ReceiverProcess receiver;
  private final TensorClient client;
  private final List<Delivered> delivered = new ArrayList<>();
  private final List<Sent> batch = new ArrayList<>();
  private @Nullable String copyReason;

  private long nanos;
  private long lastAnswered = System.nanoTime();
  private double batchBytes;

  private Handoff(ReceiverProcess receiver, TensorClient client) {
    this.receiver = receiver;
    this.client = client;
  }

  static Handoff start(long maxBytes, boolean sharedMemory) throws IOException {
    ReceiverProcess receiver = ReceiverProcess.start(maxBytes);
    try {
      TransportOptions options =
          TransportOptions.on(DeviceRuntime.on(Allocator.host("sender", maxBytes)))
              .withSharedMemory(sharedMemory)
              .withPrivateTags(true)
              .withHandshakeTimeout(Duration.ofMinutes(1));
      Handoff handoff =
          new Handoff(receiver, TensorClient.connect(receiver.awaitAddress(), options));
      handoff.copyReason = sharedMemory ? null : "--copy was given";
      return handoff;
    } catch (IOException | RuntimeException e) {
      receiver.close();
      throw Failure.invalid(String.valueOf(e.getMessage()), e);
    }
  }

  /** Returns where to read tensors into, so that they cross with no copy. */
  Allocator allocator() {
    return client.allocator();
  }

  /**
   * Waits, if need be, so that small tensors go in batches and a large one has memory to itself.
   */
  void makeRoomFor(TensorDescriptor next) throws IOException {
    double wanted =
        next.buffers().stream()
            .mapToDouble(
                handle ->
                    Unsigned.big(handle.byteSize()).doubleValue()
                        + Math.max(handle.alignment(), BufferHandle.PAGE_ALIGNMENT))
            .sum();
    if (batch.size() == BATCH_TENSORS
        || batchBytes + wanted > Math.min(BATCH_BYTES, allocator().limitBytes() / 4)) {
      settle();
    }
    batchBytes += wanted;
  }

  /** Starts to hand a tensor over. The caller may close it at once. */
  void send(String key, Tensor tensor) {
    long start = System.nanoTime();
    CompletableFuture<Receipt> receipt = client.put(key, tensor);
    CompletableFuture<Long> answered = receipt.handle((result, failure) -> System.nanoTime());
    batch.add(
        new Sent(
            key, tensor.buffers().stream().map(Sha256::of).toList(), receipt, start, answered));
  }

  /** Waits for every tensor that was sent, and checks that the receiver read the bytes we held. */
  void settle() throws IOException {
    for (Sent sent : batch) {
      check(sent);
      // Puts overlap, so each counts only from the answer before it.
      long answered = sent.answered().join();
      nanos += answered - Math.max(sent.start(), lastAnswered);
      lastAnswered = answered;
    }
    batch.clear();
    batchBytes = 0;
    // The receiver has closed them all. Once the releases are here, their memory can be reused.
    while (client.liveLeases() > 0) {
      LockSupport.parkNanos(10_000);
    }
  }

  private void check(Sent sent) throws IOException {
    String name = Text.quote(sent.key());
    Receipt receipt;
    try {
      receipt = sent.receipt().join();
    } catch (CompletionException e) {
      throw Failure.invalid(
          "could not hand over " + name + ": " + requireNonNull(e.getCause()).getMessage(), e);
    }
    if (copyReason == null) {
      copyReason = receipt.copyReason().orElse(null);
    }
    for (int i = 0; i < sent.sha256().size(); i++) {
      BufferHandle handle = receipt.descriptor().buffers().get(i);
      ReceiverProcess.Buffer ours =
          new ReceiverProcess.Buffer(handle.toHex(), sent.sha256().get(i));
      ReceiverProcess.Buffer theirs = receiver.awaitBuffer();
      if (!theirs.equals(ours)) {
        throw Failure.invalid(
            "buffer " + i + " of " + name + " was sent as " + ours + " and arrived as " + theirs);
      }
      delivered.add(new Delivered(sent.key(), handle, theirs.sha256()));
    }
  }

  private long bytes() {
    return delivered.stream().mapToLong(buffer -> buffer.handle().byteSize()).sum();
  }

  private TransferPath path() {
    return copyReason == null ? TransferPath.SHARED_MEMORY : TransferPath.SOCKET;
  }

  void writeJson(Json out) throws IOException {
    out.object()
        .number("sender_pid", ProcessHandle.current().pid())
        .number("receiver_pid", receiver.pid());
    out.text("path", path())
        .unsigned("bytes", bytes())
        .unsigned("socket_bytes", client.socketBytes());
    out.unsigned("nanoseconds", nanos);
    if (copyReason != null) {
      out.text("copy_reason", copyReason);
    }
    out.array("buffers");
    for (Delivered buffer : delivered) {
      out.object()
          .text("key", buffer.key())
          .text("handle", buffer.handle().toHex())
          .text("sha256", buffer.sha256())
          .end();
    }
    out.end().end();
  }

  void writeText(Terminal out) throws IOException {
    int width = "handle".length();
    for (Delivered buffer : delivered) {
      out.printRow(width, "key", Text.escape(buffer.key()));
      out.printRow(width, "handle", buffer.handle().toHex() + "  " + buffer.handle());
      out.printRow(
          width,
          "sha256",
          buffer.sha256() + "  " + out.paint(Terminal.Colour.GOOD, "matches") + " the sender's");
    }
    String processes = " from process " + ProcessHandle.current().pid() + " to " + receiver.pid();
    out.printRow(
        width, "path", path() + processes + (copyReason == null ? "" : ", because " + copyReason));
    out.printRow(
        width, "bytes", bytes() + " handed over, " + client.socketBytes() + " on the socket");
    out.printRow(
        width,
        "time",
        String.format(
            Locale.ROOT, "%.1f ms from put to acknowledgement, in a cold JVM", nanos / 1e6));
  }

  @Override
  public void close() {
    try (receiver) {
      client.close();
    }
  }
}
