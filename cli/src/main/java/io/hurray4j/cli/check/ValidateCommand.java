package io.hurray4j.cli.check;

import static java.util.Objects.requireNonNull;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.FormatOption;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.RecentBytes;
import io.hurray4j.cli.files.TensorInput;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.formats.MalformedHexException;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "validate",
    description = "Reports every rule that each input breaks.",
    sortOptions = false,
    footer = "%nExample: hurray4j validate --transport network --deep model.hrry")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ValidateCommand implements Callable<Integer> {

  private final Terminal terminal;

  @Option(names = "--json", description = "Print one JSON object for each input.")
  boolean json;

  @Mixin FormatOption as;

  @Option(
      names = "--transport",
      paramLabel = "T",
      defaultValue = "in-process",
      description = "in-process, ipc or network. Default: in-process.")
  Transport transport;

  @Option(names = "--allow-private", description = "Private tags were agreed.")
  boolean allowPrivate;

  @Option(
      names = "--deep",
      description = "Also read index buffers, page tables, scales and padding.")
  boolean deep;

  @Parameters(arity = "1..*", paramLabel = "FILE", description = "A file, or - for standard input.")
  List<String> files;

  public ValidateCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    Validator validator = Validator.on(transport).withPrivateTags(allowPrivate).withDeepCheck(deep);
    JsonLines writer = json ? new JsonLines(terminal) : null;
    int exitCode = 0;
    for (String file : files) {
      FindingsOutput output = new FindingsOutput(terminal, writer, file);
      try (Input input = Input.open(file, terminal)) {
        validate(validator, input, output);
        exitCode = Math.max(exitCode, output.finish(true) ? 0 : CommandException.INVALID);
      } catch (CommandException cannotWrite) {
        throw cannotWrite;
      } catch (IOException e) {
        if (output.hasBegun()) {
          output.finish(false);
        }
        terminal.error(String.valueOf(CommandException.unreadable(file, e).getMessage()));
        exitCode = CommandException.USAGE;
      }
    }
    return exitCode;
  }

  private void validate(Validator validator, Input input, FindingsOutput output)
      throws IOException {
    try {
      InputFormat kind = as.of(input);
      if (kind == InputFormat.NPY || kind == InputFormat.SAFETENSORS) {
        output.accept(
            new Finding(
                Rule.NOT_HURRAY_DATA,
                0,
                "not Hurray data: it is a "
                    + kind.ending()
                    + " file. inspect checks it, and convert makes Hurray data of it"));
        return;
      }
      output.setKind(kind);
      switch (kind) {
        case HANDLE, TABLE -> validateHandles(validator, kind, input, output);
        case DESCRIPTOR -> {
          byte[] bytes = input.peekDescriptor();
          output.showFrom(ByteSource.wrap(bytes));
          validator.validateDescriptor(ByteBuffer.wrap(bytes)).findings().forEach(output);
        }
        case STREAM -> validateStream(validator, input, output);
        case FILE -> {
          output.showFrom(input.source());
          validator.validateFile(input.source(), output);
        }
        case NPY, SAFETENSORS -> throw new AssertionError(kind);
      }
    } catch (FormatException notHurrayData) {
      output.accept(notHurrayData.finding());
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
  }

  private static void validateHandles(
      Validator validator, InputFormat kind, Input input, FindingsOutput output)
      throws IOException {
    RecentBytes bytes = new RecentBytes(input.binaryOrHex());
    output.showFrom(bytes::row);
    try {
      if (kind == InputFormat.HANDLE) {
        validator.validateHandles(bytes, output);
      } else {
        validator
            .validateTable(ByteBuffer.wrap(bytes.readNBytes(TensorInput.PAST_ANY_TABLE)))
            .findings()
            .forEach(output);
      }
    } catch (MalformedHexException e) {
      output.accept(new Finding(Rule.HEX_MALFORMED, bytes.count(), String.valueOf(e.getMessage())));
    }
  }

  private void validateStream(Validator validator, Input input, FindingsOutput output)
      throws IOException {
    if (deep || input.regularSize() > 0) {
      output.showFrom(input.source());
      validator.validateStream(input.source(), output);
    } else {
      RecentBytes bytes = new RecentBytes(Channels.newInputStream(input.channel()));
      output.showFrom(bytes::row);
      validator.validateStream(Channels.newChannel(bytes), output);
    }
  }
}
