package io.hurray4j.cli.check;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.HexView;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.console.Terminal.Colour;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.formats.HexInputStream;
import io.hurray4j.formats.MalformedHexException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "decode",
    description = "Decodes buffer handles from hex, in any common form.",
    footer = "%nExample: hurray4j decode c0000000000000004000000001000200")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class DecodeCommand implements Callable<Integer> {
  private static final Pattern QUOTED = Pattern.compile("[ #*\\\\]");

  private final Terminal terminal;

  @Option(names = "--json", description = "Print one JSON object for each handle.")
  boolean json;

  @Parameters(arity = "1..*", paramLabel = "HEX", description = "Hex, or - for standard input.")
  List<String> hex;

  public DecodeCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    JsonLines writer = json ? new JsonLines(terminal) : null;
    byte[] bytes = new byte[BufferHandle.BYTES];
    boolean allValid = true;
    try (InputStream in = open()) {
      for (long offset = 0; ; offset += bytes.length) {
        int found = in.readNBytes(bytes, 0, bytes.length);
        if (found > 0 || offset == 0) {
          allValid &=
              answer(found == bytes.length ? bytes : Arrays.copyOf(bytes, found), offset, writer);
        }
        if (found < bytes.length) {
          return allValid ? 0 : CommandException.INVALID;
        }
      }
    } catch (MalformedHexException e) {
      throw CommandException.invalid(Rule.HEX_MALFORMED + " at " + e.getMessage());
    }
  }

  private InputStream open() throws IOException {
    if (hex.equals(List.of("-"))) {
      return HexInputStream.of(terminal.in());
    }
    if (hex.contains("-")) {
      throw CommandException.usage("give either hex or -, not both");
    }
    // An argument that was quoted may be a row of a dump, a literal or a comment, so it ends its
    // line.
    StringBuilder text = new StringBuilder();
    for (String argument : hex) {
      text.append(argument).append(QUOTED.matcher(argument).find() ? '\n' : ' ');
    }
    return new HexInputStream(new StringReader(text.substring(0, text.length() - 1)));
  }

  private boolean answer(byte[] bytes, long offset, @Nullable JsonLines writer) throws IOException {
    BufferHandle handle;
    try {
      handle = BufferHandle.decode(bytes, 0);
    } catch (FormatException e) {
      Finding fault = e.finding();
      if (writer != null) {
        writer.object().bool("valid", false).text("code", fault.rule());
        writer.number("offset", fault.offset()).text("message", fault.message()).end();
      } else {
        terminal.println(
            String.format(
                "%-32s  %s  %s",
                HexFormat.of().formatHex(bytes), terminal.paint(Colour.BAD, "invalid"), fault));
        HexView.print(terminal, bytes, offset, fault.shiftedBy(offset));
      }
      return false;
    }
    if (writer != null) {
      writer.object().bool("valid", true).unsigned("byte_size", handle.byteSize());
      writer.number("alignment", handle.alignment()).text("device", handle.deviceTag());
      writer.text("sync_mode", handle.syncMode()).text("memory_class", handle.memoryClass()).end();
    } else {
      terminal.println(
          handle.toHex() + "  " + terminal.paint(Colour.GOOD, "valid") + "    " + handle);
    }
    return true;
  }
}
