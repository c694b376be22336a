package io.hurray4j.cli.gpucheck;

import static io.hurray4j.cli.gpucheck.Bench.require;
import static io.hurray4j.cli.gpucheck.Bench.requireFilled;

import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TensorService;
import io.hurray4j.transport.TensorStore;
import io.hurray4j.transport.TransferPath;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** The steps between JVMs. This process is the server, and each {@link PeerMain} a client. */
final class SharingSteps {
  private static final long MIB = 1 << 20;
  private static final int WEIGHTS = 16;

  private final Bench bench;
  private final Settings settings;
  private final BlockingQueue<ReceivedTensor> inbox = new LinkedBlockingQueue<>();

  SharingSteps(Bench bench, Settings settings) {
    this.bench = bench;
    this.settings = settings;
  }

  private TensorServer listen(Consumer<ReceivedTensor> puts) throws IOException {
    return TensorServer.listen(
        settings.socket("server"), bench.options, TensorService.builder().puts(puts).build());
  }

  private static Peer connectTo(Address server) throws IOException {
    return new Peer(Peer.jvm().builder(PeerMain.class.getName(), server));
  }

  private ReceivedTensor take(long value) throws InterruptedException {
    ReceivedTensor received = inbox.take();
    require(received.path() == TransferPath.CUDA_IPC, "it was copied: " + received.copyReason());
    requireFilled(received.tensor(), value);
    return received;
  }

  void outlives() throws IOException, InterruptedException {
    long size = settings.bytes(256 * MIB);
    Address address = listen(inbox::add).address();
    Peer closed = connectTo(address);
    Peer killed = connectTo(address);
    closed.ask("put " + size + " 41");
    closed.ask("close " + size);
    ReceivedTensor first = take(41);
    closed.kill();
    killed.ask("put " + size + " 42");
    killed.kill();
    Bench.filled(bench.gpu, 2 * size, 99).deviceBuffer(0).stream().synchronize();
    ReceivedTensor second = take(42);
    requireFilled(first.tensor(), 41);

    long before = DriverCalls.freeBytes();
    first.close();
    second.close();
    Bench.await(
        () -> DriverCalls.freeBytes() - before >= 2 * size * 3 / 4,
        () ->
            "the device's free memory did not grow by " + 2 * size + "; does another job use it?");
  }

  void late() throws IOException, InterruptedException {
    Address address = listen(inbox::add).address();
    Peer slow = connectTo(address);
    Peer other = connectTo(address);
    other.ask("put 4096 1");
    take(1).close();
    slow.ask("put 4096 1");
    take(1).close();

    slow.ask("put-late 7");
    other.ask("put 4096 2");
    take(2).close();
    slow.ask("put 4096 3");
    take(3).close();
    slow.ask("let-go");
    take(7).close();

    slow.ask("put-late 8");
    slow.kill();
    other.ask("put 4096 4");
    take(4).close();
  }

  void pool() throws IOException {
    Set<Long> addresses = ConcurrentHashMap.newKeySet();
    Peer peer =
        connectTo(
            listen(
                    received -> {
                      addresses.add(received.tensor().deviceBuffer(0).unsafeReadOnlyAddress());
                      inbox.add(received);
                    })
                .address());
    for (int i = 0; i < 200; i++) {
      peer.ask("put 4096 " + i % 100);
    }
    long reserved = Long.parseLong(peer.ask("reserved"));
    require(reserved <= 2 * MIB, "200 buffers of 4 KiB reserve " + reserved + " bytes");
    Set<Long> segments = new HashSet<>();
    addresses.forEach(address -> segments.add(address / (2 * MIB)));
    require(
        addresses.size() == 200 && segments.size() == 1,
        "they came at " + addresses.size() + " addresses in " + segments.size() + " mappings");
  }

  void store() throws IOException {
    long each = settings.bytes(512 * MIB) / WEIGHTS;
    TensorStore store = TensorStore.create(each * WEIGHTS);
    for (int i = 0; i < WEIGHTS; i++) {
      try (Tensor weight = Bench.filled(store.deviceContext(bench.gpu), each, i)) {
        store.put("w" + i, weight);
      }
    }
    Address local = TensorServer.listen(settings.socket("store"), bench.options, store).address();
    Address tcp =
        TensorServer.listen(Address.parse("tcp://127.0.0.1:0"), bench.options, store).address();
    List<Peer> workers = List.of(connectTo(local), connectTo(local));
    Peer remote = connectTo(tcp);
    for (Peer worker : workers) {
      worker.ask("reserved");
    }
    remote.ask("reserved");

    long before = DriverCalls.freeBytes();
    for (Peer worker : workers) {
      String how = worker.ask("fetch-all");
      require(how.equals("[cuda-ipc] read-only"), "a worker got the weights as " + how);
    }
    long taken = before - DriverCalls.freeBytes();
    require(taken < each * WEIGHTS / 2, "two workers took " + taken + " bytes of the device");
    String how = remote.ask("fetch-all");
    require(how.equals("[socket] writable"), "over TCP the weights came as " + how);
  }

  void timeHandoffs() throws IOException {
    Peer peer = connectTo(listen(ReceivedTensor::close).address());
    peer.ask("time 4096 " + 2 * settings.timingMillis());
    for (long size : Targets.HANDOFF_BYTES) {
      if (size == settings.bytes(size)) {
        double micros =
            Double.parseDouble(peer.ask("time " + size + " " + settings.timingMillis()));
        System.out.println(Report.figure(Targets.handoff(size), micros));
      }
    }
  }
}
