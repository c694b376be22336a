package io.hurray4j.cli.convert;

import static java.util.Objects.requireNonNullElse;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.OutputFile;
import io.hurray4j.cli.files.TensorList;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.Text;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "convert",
    description = "Converts between .hrry, .hrs, .npy and .safetensors.",
    sortOptions = false,
    footer = "%nExample: hurray4j convert model.safetensors model.hrry")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ConvertCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      index = "0",
      paramLabel = "IN",
      description = "A file, a checkpoint's index or folder, or - for standard input.")
  String in;

  @Parameters(
      index = "1",
      paramLabel = "OUT",
      description = "Its ending chooses the format. It appears whole or not at all.")
  String out;

  @Option(
      names = "--key",
      paramLabel = "K",
      description = "The name of tensors that have none. Default: the name of IN.")
  @Nullable String key;

  @Option(
      names = "--tensor",
      paramLabel = "NAME",
      description = "Take only this tensor: by name, or by position from 0 if it has none.")
  @Nullable String only;

  public ConvertCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    InputFormat target = InputFormat.ofName(out);
    if (target == null) {
      throw CommandException.usage(
          "cannot tell the format of " + out + "; end it in .hrry, .hrs, .npy or .safetensors");
    }
    Input.read(in, terminal, input -> convert(input, target)).forEach(terminal::warn);
    return 0;
  }

  private List<String> convert(Input input, InputFormat target) throws IOException {
    InputFormat kind = InputFormat.of(input, "convert reads .hrry, .hrs, .npy and .safetensors");
    TensorFile tensors =
        only == null ? input.wholeTensorFile(kind) : select(input.tensorFile(kind), only);
    Conversion conversion = new Conversion(tensors, key != null ? key : input.baseName(), target);
    try (OutputFile file = OutputFile.create(out)) {
      conversion.write(file);
      input.requireUnchanged();
      file.commit();
    } catch (FormatException e) {
      throw CommandException.brokenRule("cannot write " + out + ": ", e);
    }
    return conversion.losses();
  }

  private TensorFile select(TensorFile all, String only) throws CommandException {
    List<TensorFile.Item> tensors = all.tensors();
    for (int i = 0; i < tensors.size(); i++) {
      if (only.equals(requireNonNullElse(tensors.get(i).name(), Integer.toString(i)))) {
        return TensorList.withMembers(all, i);
      }
    }
    String why = all.refused().get(only);
    if (why != null) {
      throw CommandException.invalid(in + ": " + why);
    }
    throw CommandException.invalid(
        in + " has no tensor " + Text.quote(only) + "; inspect lists them");
  }
}
