package io.hurray4j.cli.check;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Descriptions;
import io.hurray4j.cli.files.FormatOption;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.MappedList;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "inspect",
    description = "Shows what Hurray data, a .npy or a .safetensors file holds.",
    sortOptions = false,
    footer = "%nExample: hurray4j inspect --sha256 model.hrry")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class InspectCommand implements Callable<Integer> {

  private static final int WIDEST_COLUMN = 48;
  private final Terminal terminal;

  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Mixin FormatOption as;

  @Option(names = "--sha256", description = "Read every buffer, and show its SHA-256.")
  boolean sha256;

  @Parameters(
      paramLabel = "FILE",
      description = "A file, a checkpoint's index or folder, or - for standard input.")
  String file;

  public InspectCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    Inspection contents =
        Input.read(file, terminal, input -> Inspection.read(input, as.of(input), sha256));
    if (json) {
      writeJson(new JsonLines(terminal), contents);
    } else {
      writeText(terminal, contents);
    }
    contents.refusals().forEach(why -> terminal.error(file + ": " + why));
    return contents.refusals().isEmpty() ? 0 : CommandException.INVALID;
  }

  private static void writeJson(JsonLines out, Inspection contents) throws IOException {
    out.object().text("kind", contents.kind());
    if (contents.kind() == InputFormat.HANDLE || contents.kind() == InputFormat.TABLE) {
      out.value("handles", contents.handles().stream().map(BufferHandle::toHex).toList());
    }
    out.array("tensors");
    for (Inspection.Entry entry : contents.tensors()) {
      TensorDescriptor tensor = entry.descriptor();
      out.object();
      if (entry.name() != null) {
        out.text("name", entry.name());
      }
      out.number("type_tag", tensor.elementType().toByte())
          .number("layout_tag", tensor.layout().toByte());
      out.value(
          "shape",
          Arrays.stream(tensor.shape().toArray()).mapToObj(Long::toUnsignedString).toList());
      out.value("handles", tensor.buffers().stream().map(BufferHandle::toHex).toList());
      if (entry.sha256() != null) {
        out.value("buffer_sha256", entry.sha256());
      }
      out.end();
    }
    out.end().object("kv");
    for (Map.Entry<String, MetadataValue> pair : contents.metadata().entrySet()) {
      out.object(pair.getKey()).text("type", pair.getValue().type());
      if (pair.getValue() instanceof MetadataValue.Array array) {
        out.text("element_type", array.elementType());
      }
      out.value("value", jsonValue(pair.getValue())).end();
    }
    out.end().end();
  }

  // A float is written as its bits, since JSON has no NaN and no infinity.
  private static Object jsonValue(MetadataValue value) {
    return switch (value) {
      case MetadataValue.Utf8(String text) -> text;
      case MetadataValue.Bool(boolean truth) -> truth;
      case MetadataValue.Float64(double number) ->
          HexFormat.of().toHexDigits(Double.doubleToRawLongBits(number));
      case MetadataValue.Binary(OpaqueBytes bytes) -> bytes.toString();
      case MetadataValue.Array array -> new MappedList<>(array.values(), InspectCommand::jsonValue);
      case MetadataValue.Int64 ignored -> Descriptions.inFull(value);
      case MetadataValue.Uint64 ignored -> Descriptions.inFull(value);
    };
  }

  private static void writeText(Terminal out, Inspection contents) throws IOException {
    int count = contents.tensors().size();
    out.println(
        contents.kind()
            + (contents.handles().isEmpty() ? ", " + Descriptions.count(count, "tensor") : ""));
    for (BufferHandle handle : contents.handles()) {
      out.println("  " + handle.toHex() + "  " + handle);
    }
    for (int i = 0; i < count; i++) {
      Inspection.Entry entry = contents.tensors().get(i);
      out.println("");
      out.println(
          (entry.name() == null ? "#" + i : Text.escape(entry.name())) + ": " + entry.descriptor());
      writeTensor(out, entry.descriptor(), entry.sha256());
    }
    if (!contents.metadata().isEmpty()) {
      out.println("");
      out.println("metadata");
      int width =
          contents.metadata().keySet().stream()
              .mapToInt(key -> Text.escape(key).length())
              .max()
              .orElseThrow();
      for (Map.Entry<String, MetadataValue> pair : contents.metadata().entrySet()) {
        out.printRow(
            Math.min(width, WIDEST_COLUMN),
            "  " + Text.escape(pair.getKey()),
            Descriptions.of(pair.getValue()));
      }
    }
  }

  private static void writeTensor(
      Terminal out, TensorDescriptor tensor, @Nullable List<String> digests) throws IOException {
    Map<String, Object> rows = new LinkedHashMap<>();
    if (!(tensor.layout() instanceof Layout.Contiguous)) {
      rows.put("layout", Descriptions.of(tensor.layout()));
    }
    if (tensor.byteOffset() != 0) {
      rows.put("byte offset", Long.toUnsignedString(tensor.byteOffset()));
    }
    tensor.quantization().ifPresent(scheme -> rows.put("quantization", Descriptions.of(scheme)));
    tensor.shard().ifPresent(shard -> rows.put("shard", Descriptions.of(shard)));
    tensor
        .statistics()
        .ifPresent(statistics -> rows.put("statistics", Descriptions.of(statistics)));
    tensor.memberRole().ifPresent(role -> rows.put("member", role.toString()));
    for (int i = 0; i < tensor.buffers().size(); i++) {
      rows.put("buffer " + i, tensor.buffers().get(i));
      if (digests != null) {
        rows.put("sha256 " + i, digests.get(i));
      }
    }
    for (Map.Entry<String, Object> row : rows.entrySet()) {
      out.printRow("quantization".length(), "  " + row.getKey(), row.getValue().toString());
    }
  }
}
