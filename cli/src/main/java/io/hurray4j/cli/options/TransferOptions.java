package io.hurray4j.cli.options;

import io.hurray4j.transport.TransportOptions;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The {@code --copy} and {@code --json} options of the commands that move tensors. */
public final class TransferOptions {
  @Option(names = "--copy", description = "Copy through the socket; use no shared memory.")
  public boolean copy;

  @Option(names = "--json", description = "Print JSON.")
  public boolean json;

  public TransportOptions applyTo(TransportOptions options) {
    return options.withSharedMemory(!copy);
  }

  /** Returns why bytes were copied, given the transport's reason. */
  public Optional<String> copyReason(Optional<String> reported) {
    return copy ? Optional.of("--copy was given") : reported;
  }
}
