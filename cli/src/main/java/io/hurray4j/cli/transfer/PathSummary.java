package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.options.TransferOptions;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TransferPath;
import java.io.IOException;
import java.util.Optional;

/** Names one path for several tensors: the socket if any was copied, or else the GPU's if used. */
final class PathSummary {
  private final TransferOptions options;
  private TransferPath path;
  private Optional<String> firstCopyReason = Optional.empty();

  /** Starts from the path that an empty tensor would take to {@code peer}. */
  PathSummary(Address peer, TransferOptions options) {
    this.options = options;
    this.path =
        peer instanceof Address.Unix && !options.copy
            ? TransferPath.SHARED_MEMORY
            : TransferPath.SOCKET;
  }

  void add(TransferPath taken, Optional<String> copyReason) {
    if (path != TransferPath.SOCKET && taken != TransferPath.SHARED_MEMORY) {
      path = taken;
    }
    firstCopyReason = firstCopyReason.or(() -> copyReason);
  }

  void add(NamedTensors received, String name) {
    add(received.path(name).orElseThrow(), received.copyReason(name));
  }

  TransferPath path() {
    return path;
  }

  /** Returns the clause that says why bytes were copied, or nothing. */
  String because() {
    return options.copyReason(firstCopyReason).map(why -> ", because " + why).orElse("");
  }

  void writeCopyReason(JsonLines out) throws IOException {
    Optional<String> reason = options.copyReason(firstCopyReason);
    if (reason.isPresent()) {
      out.text("copy_reason", reason.get());
    }
  }
}
