package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Progress;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.convert.Conversion;
import io.hurray4j.cli.files.Chunks;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.OutputFile;
import io.hurray4j.cli.files.TensorList;
import io.hurray4j.cli.options.ConnectionOptions;
import io.hurray4j.cli.options.TransferOptions;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "fetch",
    description =
        "Fetches a tensor from a server into a Hurray file, which appears whole or not at all.",
    sortOptions = false,
    footer = "%nExample: hurray4j fetch weights --from unix:/tmp/tensors --out weights.hrry")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class FetchCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(paramLabel = "KEY", description = "The tensor's name.")
  String key;

  @Option(
      names = "--from",
      required = true,
      paramLabel = "ADDR",
      description = "unix:PATH, tcp://HOST:PORT or tls://HOST:PORT.")
  String from;

  @Option(names = "--out", required = true, paramLabel = "FILE", description = "Where to write it.")
  String out;

  @Option(names = "--raw", description = "Write only the bytes of buffer 0.")
  boolean raw;

  @Mixin TransferOptions transfer;

  @Mixin ConnectionOptions connection;

  public FetchCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    Address server = connection.address(from);
    InputFormat named = InputFormat.ofName(out);
    if (!raw && named != null && named != InputFormat.FILE) {
      throw CommandException.usage(
          "fetch writes a Hurray file, which "
              + out
              + " would misname; write .hrry, and convert it");
    }
    TransportOptions options =
        transfer.applyTo(
            connection.on(DeviceRuntime.on(Allocator.host("fetch", connection.limitBytes()))));
    try (OutputFile file = OutputFile.create(out);
        TensorClient client = ConnectionOptions.connect(server, options);
        ReceivedTensor received = Progress.await(client.fetch(key), "fetch", key, terminal)) {
      if (raw) {
        writeRaw(received.tensor(), file);
      } else {
        writeFile(received.parts(), file);
      }
      file.commit();
      print(received, client.counters().socketBytes());
      return 0;
    } catch (FormatException e) {
      throw CommandException.brokenRule("cannot write " + out + ": ", e);
    }
  }

  private void writeRaw(Tensor tensor, OutputFile file) throws IOException {
    if (tensor.buffers().isEmpty()) {
      throw CommandException.invalid(
          Text.quote(key) + " is a composite, whose head has no buffer; fetch it without --raw");
    }
    Chunks.forEach(
        tensor.bytes(0),
        DeviceBuffer.MapMode.READ,
        chunk -> {
          for (ByteBuffer rest = chunk.asByteBuffer(); rest.hasRemaining(); ) {
            file.write(rest);
          }
        });
  }

  // The members of a composite have no names on the wire, and get those of unnamed tensors.
  private void writeFile(List<Tensor> parts, OutputFile file) throws IOException {
    List<TensorFile.Item> entries = new ArrayList<>();
    for (Tensor part : parts) {
      List<ByteSource> buffers =
          IntStream.range(0, part.buffers().size())
              .mapToObj(n -> part.bytes(n).asSource())
              .toList();
      entries.add(new TensorFile.Item(null, part.descriptor(), buffers));
    }
    new Conversion(new TensorList(entries, Map.of()), key, InputFormat.FILE).write(file);
  }

  private void print(ReceivedTensor received, long socketBytes) throws IOException {
    long bytes =
        received.parts().stream()
            .flatMap(part -> part.buffers().stream())
            .mapToLong(Buffer::byteSize)
            .sum();
    Optional<String> reason = transfer.copyReason(received.copyReason());
    if (transfer.json) {
      JsonLines line =
          new JsonLines(terminal).object().text("key", key).text("path", received.path());
      line.unsigned("bytes", bytes).unsigned("socket_bytes", socketBytes);
      if (reason.isPresent()) {
        line.text("copy_reason", reason.get());
      }
      line.end();
    } else {
      terminal.println(
          Text.escape(
              out
                  + ": "
                  + bytes
                  + " bytes by "
                  + received.path()
                  + reason.map(why -> ", because " + why).orElse("")));
    }
  }
}
