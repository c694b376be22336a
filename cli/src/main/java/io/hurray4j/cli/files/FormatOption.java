package io.hurray4j.cli.files;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --as} option. */
public final class FormatOption {
  @Option(
      names = "--as",
      paramLabel = "KIND",
      description =
          "handle, table, descriptor, stream or file; for inspect also npy or safetensors. Default:"
              + " by the name and the magic bytes.")
  @Nullable InputFormat given;

  /** Returns the kind that was given, or else the one that {@code input} appears to be. */
  public InputFormat of(Input input) throws IOException {
    return given != null
        ? given
        : InputFormat.of(input, "For bare handles, binary or hex, use --as handle");
  }
}
