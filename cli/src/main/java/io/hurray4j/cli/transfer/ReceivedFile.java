package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.convert.Conversion;
import io.hurray4j.cli.files.Chunks;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.Keys;
import io.hurray4j.cli.files.OutputFile;
import io.hurray4j.cli.files.TensorList;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.formats.NotRepresentableException;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.NamedTensors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The file that {@code fetch} or {@code call} writes, in the format of its ending. It is created
 * before anything is asked of the server, so that a bad path costs no transfer.
 */
final class ReceivedFile implements AutoCloseable {
  private final String name;
  private final InputFormat format;
  private final Terminal terminal;
  private final OutputFile file;

  ReceivedFile(String name, Terminal terminal) throws CommandException {
    this.name = name;
    this.format = Objects.requireNonNullElse(InputFormat.ofName(name), InputFormat.FILE);
    this.terminal = terminal;
    this.file = OutputFile.create(name);
  }

  /** Returns the size of the buffers of a tensor and its members. */
  static long byteSize(List<Tensor> parts) {
    return parts.stream()
        .flatMap(part -> part.buffers().stream())
        .mapToLong(Buffer::byteSize)
        .sum();
  }

  /** Writes only the bytes of buffer 0. */
  void writeRaw(String key, Tensor tensor) throws IOException {
    if (tensor.buffers().isEmpty()) {
      throw CommandException.invalid(
          Text.quote(key) + " is a composite, whose head has no buffer; fetch it without --raw");
    }
    Chunks.forEach(
        tensor.buffers().getFirst(),
        DeviceBuffer.MapMode.READ,
        chunk -> {
          for (ByteBuffer rest = chunk.asByteBuffer(); rest.hasRemaining(); ) {
            file.write(rest);
          }
        });
    file.commit();
  }

  /** Writes one tensor. The user named it, so a format with no names loses nothing. */
  void write(String key, List<Tensor> parts) throws IOException {
    write(new TensorList(parts.stream().map(part -> item(null, part)).toList(), Map.of()), key);
  }

  /** Writes tensors under their names. Members have none on the wire, and are numbered. */
  void write(NamedTensors tensors) throws IOException {
    List<TensorFile.Item> items = new ArrayList<>();
    for (String key : tensors.names()) {
      List<Tensor> parts = tensors.parts(key);
      for (int i = 0; i < parts.size(); i++) {
        items.add(item(Keys.ofUnnamed(key, i, true), parts.get(i)));
      }
    }
    Map<String, MetadataValue> metadata = new LinkedHashMap<>();
    tensors.metadata().forEach((key, text) -> metadata.put(key, new MetadataValue.Utf8(text)));
    write(new TensorList(items, metadata), "");
  }

  private static TensorFile.Item item(@Nullable String name, Tensor tensor) {
    return new TensorFile.Item(
        name, tensor.descriptor(), tensor.buffers().stream().map(Chunks::asSource).toList());
  }

  private void write(TensorFile tensors, String key) throws IOException {
    String failed = "cannot write " + name + ": ";
    if (format == InputFormat.NPY && tensors.tensors().size() != 1) {
      throw CommandException.invalid(
          failed + ".npy holds one tensor, and " + tensors.tensors().size() + " came");
    }
    Conversion conversion = new Conversion(tensors, key, format);
    try {
      conversion.write(file);
    } catch (FormatException e) {
      throw CommandException.brokenRule(failed, e);
    } catch (NotRepresentableException e) {
      throw CommandException.invalid(failed + e.getMessage(), e);
    }
    file.commit();
    conversion.losses().forEach(terminal::warn);
  }

  /** Discards the file, unless it was written whole. */
  @Override
  public void close() throws IOException {
    file.close();
  }
}
