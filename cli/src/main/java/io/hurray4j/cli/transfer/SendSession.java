package io.hurray4j.cli.transfer;

import static java.util.Objects.requireNonNull;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Progress;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Sha256;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.TransferOptions;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.Transfer;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Sends tensors in batches over one connection, to a server or to a child process. */
final class SendSession implements TensorLoader.Target, AutoCloseable {
  private record Sent(
      List<String> keys,
      List<String> sha256,
      Transfer<Receipt> receipt,
      long start,
      CompletableFuture<Long> answered) {}

  private static final int BATCH_TENSORS = 256;
  private static final long BATCH_BYTES = 64 << 20;

  private final @Nullable ReceiverProcess receiver;
  private final TensorClient client;
  private final Terminal terminal;
  private final DeviceRuntime runtime;
  private final SendReport report;
  private final List<Sent> batch = new ArrayList<>();
  private long lastAnswered = System.nanoTime();
  private double batchBytes;

  private SendSession(
      @Nullable ReceiverProcess receiver,
      Address address,
      TransportOptions options,
      TransferOptions transfer,
      Terminal terminal)
      throws CommandException {
    this.receiver = receiver;
    this.terminal = terminal;
    // In order, so that the receiver's lines match, and the last of two equal keys is kept.
    this.client =
        ConnectionOptions.connect(
            address, options.withInterleaving(false).withMaxSendQueueBytes(Long.MAX_VALUE));
    this.runtime = runtimeOf(client, options);
    this.report = new SendReport(receiver == null ? null : receiver.pid(), address, transfer);
  }

  /** Returns a runtime whose memory {@code client} can lend, on each device of its options. */
  static DeviceRuntime runtimeOf(TensorClient client, TransportOptions options) {
    DeviceRuntime own = DeviceRuntime.on(client.allocator());
    for (DeviceTag device : options.runtime().deviceTags()) {
      own = device.equals(DeviceTag.CPU) ? own : own.with(client.deviceContext(device));
    }
    return own;
  }

  static SendSession toServer(
      Address address, TransportOptions options, TransferOptions transfer, Terminal terminal)
      throws CommandException {
    return new SendSession(null, address, options, transfer, terminal);
  }

  static SendSession toNewProcess(
      String mainClass, TransportOptions options, TransferOptions transfer, Terminal terminal)
      throws IOException {
    ReceiverProcess receiver;
    try {
      receiver = ReceiverProcess.start(mainClass, options.runtime());
    } catch (IOException e) {
      throw CommandException.invalid("cannot start the receiver: " + CommandException.reason(e), e);
    }
    try {
      return new SendSession(
          receiver,
          receiver.awaitAddress(),
          options.withPrivateTags(true).withHandshakeTimeout(Duration.ofMinutes(1)),
          transfer,
          terminal);
    } catch (IOException | RuntimeException e) {
      receiver.close();
      throw CommandException.invalid(String.valueOf(e.getMessage()), e);
    }
  }

  /**
   * Waits, if need be, so that small tensors go in batches and a large one has memory to itself.
   */
  @Override
  public DeviceRuntime runtimeFor(double byteSize) throws IOException {
    if (batch.size() == BATCH_TENSORS
        || batchBytes + byteSize
            > Math.min(BATCH_BYTES, runtime.hostAllocator().limitBytes() / 4)) {
      settle();
    }
    // Memory that a device exports comes in blocks of 2 MiB.
    batchBytes += byteSize + (runtime.deviceTags().size() > 1 ? Allocator.MAX_ALIGNMENT : 0);
    return runtime;
  }

  /** Starts to hand a group over. The caller may close it at once. */
  void send(TensorLoader.Group group) throws IOException {
    List<String> sha256 = new ArrayList<>();
    for (Tensor part : receiver == null ? List.<Tensor>of() : group.parts()) {
      for (Buffer buffer : part.buffers()) {
        sha256.add(Sha256.of(buffer));
      }
    }
    long start = System.nanoTime();
    Transfer<Receipt> receipt = client.put(group.key(), group.parts(), AccessPolicy.ALLOW_COPY);
    batch.add(
        new Sent(
            group.keys(),
            sha256,
            receipt,
            start,
            receipt.handle((result, failure) -> System.nanoTime())));
  }

  /**
   * Loads all of an input, and has the server replace those keys at once or not at all.
   *
   * @param replace the prefix whose other keys are deleted at that moment, or null
   */
  void sendAtomically(TensorLoader loader, String file, @Nullable String replace)
      throws IOException {
    try (NamedTensors.Builder loaded = NamedTensors.builder()) {
      List<List<String>> groups = loader.loadAll(runtime, loaded);
      long start = System.nanoTime();
      Transfer<?> update;
      try (NamedTensors tensors = loaded.build()) {
        update = replace == null ? client.putAll(tensors) : client.replaceAll(replace, tensors);
      }
      Progress.await(update, "hand over", file, terminal);
      report.addTime(System.nanoTime() - start);
      for (List<String> keys : groups) {
        record(keys, requireNonNull(update.receipts().get(keys.getFirst())), List.of());
      }
    }
  }

  /** Waits for every tensor that was sent, and returns what happened. */
  SendReport finish() throws IOException {
    settle();
    report.setSocketBytes(client.counters().socketBytes());
    return report;
  }

  private void settle() throws IOException {
    for (Sent sent : batch) {
      Receipt receipt = Progress.await(sent.receipt, "hand over", sent.keys.getFirst(), terminal);
      // Puts overlap, so each counts only from the answer before it.
      long answered = sent.answered.join();
      report.addTime(answered - Math.max(sent.start, lastAnswered));
      lastAnswered = answered;
      record(sent.keys, receipt, sent.sha256);
    }
    batch.clear();
    batchBytes = 0;
    // Our own receiver has closed them all. Once the releases are here, their memory can be reused.
    while (receiver != null && client.counters().liveLeases() > 0) {
      LockSupport.parkNanos(100_000);
    }
  }

  private void record(List<String> keys, Receipt receipt, List<String> sha256) throws IOException {
    report.addTransfer(receipt);
    Iterator<String> digests = sha256.iterator();
    for (int part = 0; part < keys.size(); part++) {
      for (BufferHandle handle : receipt.descriptors().get(part).buffers()) {
        String key = keys.get(part);
        report.addBuffer(
            key, handle, receiver == null ? null : receiver.confirm(key, handle, digests.next()));
      }
    }
  }

  @Override
  public void close() {
    try (receiver) {
      client.close();
    }
  }
}
