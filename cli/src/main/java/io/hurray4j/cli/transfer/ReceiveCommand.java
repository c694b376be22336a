package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Sha256;
import io.hurray4j.cli.options.Converters;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The second process of {@code send}. It prints where it listens and then, for each buffer of each
 * tensor, the handle and the SHA-256 of what it received. It ends when its standard input does,
 * which the kernel sees to however the sender ends.
 */
@Command(name = "receive", hidden = true)
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ReceiveCommand implements Callable<Integer> {

  private final Terminal terminal;

  @Option(names = "--max-bytes", required = true)
  Converters.Size maxBytes;

  @Option(names = "--device", required = true)
  List<Converters.Device> tags;

  public ReceiveCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {

    BlockingQueue<ReceivedTensor> inbox = new LinkedBlockingQueue<>();
    Thread.ofPlatform().daemon().start(ReceiveCommand::exitWithSender);
    OpenDevices devices = new OpenDevices(Allocator.host("receiver", maxBytes.bytes()));
    tags.forEach(device -> devices.open(DeviceTag.fromByte(device.tag())));
    // The sender has checked what it sends, and the two ends are one program.
    TransportOptions options = TransportOptions.on(devices.runtime()).withPrivateTags(true);
    try (devices;
        TensorServer server = TensorServer.listen(address(), options, inbox::add)) {
      terminal.println(ListenOptions.LISTENING + server.address());
      while (true) {
        terminal.out().flush();
        for (String line : describe(inbox.take())) {
          terminal.println(line);
        }
      }
    }
  }

  // An abstract socket has no file, so there is nothing to remove even after kill -9.
  private static Address address() {
    return Libc.IS_SUPPORTED
        ? new Address.Unix(
            "@hurray4j-"
                + ProcessHandle.current().pid()
                + "-"
                + Long.toHexString(new Random().nextLong()))
        : new Address.Tcp("127.0.0.1", 0);
  }

  private static List<String> describe(ReceivedTensor received) throws IOException {
    try (received) {
      List<String> lines = new ArrayList<>();
      for (Tensor part : received.parts()) {
        for (int i = 0; i < part.buffers().size(); i++) {
          lines.add(describe(part.descriptor().buffers().get(i), Sha256.of(part.buffers().get(i))));
        }
      }
      return lines;
    }
  }

  static String describe(BufferHandle handle, String sha256) {
    return handle.toHex() + " " + sha256;
  }

  private static void exitWithSender() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException alsoTheEnd) {
      // Either way the sender is gone.
    }
    System.exit(0);
  }
}
