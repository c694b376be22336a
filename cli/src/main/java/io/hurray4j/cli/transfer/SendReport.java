package io.hurray4j.cli.transfer;

import io.hurray4j.cli.console.JsonLines;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.options.TransferOptions;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Receipt;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Collects and prints the result of {@code send}: the buffers, their path and the time taken. */
final class SendReport {
  /** One buffer, with the digest that our own receiver took, if it went there. */
  private record Delivered(String key, BufferHandle handle, @Nullable String sha256) {}

  private final @Nullable Long receiverPid;
  private final Address address;
  private final List<Delivered> delivered = new ArrayList<>();
  private final PathSummary path;
  private long nanos;
  private long socketBytes;

  SendReport(@Nullable Long receiverPid, Address address, TransferOptions options) {
    this.receiverPid = receiverPid;
    this.address = address;
    this.path = new PathSummary(address, options);
  }

  void addTime(long elapsedNanos) {
    nanos += elapsedNanos;
  }

  void addTransfer(Receipt receipt) {
    path.add(receipt.path(), receipt.copyReason());
  }

  void addBuffer(String key, BufferHandle handle, @Nullable String sha256) {
    delivered.add(new Delivered(key, handle, sha256));
  }

  void setSocketBytes(long bytes) {
    socketBytes = bytes;
  }

  private long bytes() {
    return delivered.stream().mapToLong(buffer -> buffer.handle.byteSize()).sum();
  }

  void writeJson(JsonLines out) throws IOException {
    out.object().number("sender_pid", ProcessHandle.current().pid());
    if (receiverPid != null) {
      out.number("receiver_pid", receiverPid);
    }
    out.text("path", path.path()).unsigned("bytes", bytes()).unsigned("socket_bytes", socketBytes);
    out.unsigned("nanoseconds", nanos);
    path.writeCopyReason(out);
    out.array("buffers");
    for (Delivered buffer : delivered) {
      out.object().text("key", buffer.key).text("handle", buffer.handle.toHex());
      if (buffer.sha256 != null) {
        out.text("sha256", buffer.sha256);
      }
      out.end();
    }
    out.end().end();
  }

  void writeText(Terminal out) throws IOException {
    int width = "handle".length();
    for (Delivered buffer : delivered) {
      out.printRow(width, "key", Text.escape(buffer.key));
      out.printRow(width, "handle", buffer.handle.toHex() + "  " + buffer.handle);
      if (buffer.sha256 != null) {
        out.printRow(
            width,
            "sha256",
            buffer.sha256 + "  " + out.paint(Terminal.Colour.GOOD, "matches") + " the sender's");
      }
    }
    String ends =
        " from process "
            + ProcessHandle.current().pid()
            + " to "
            + (receiverPid == null ? address : receiverPid);
    out.printRow(width, "path", Text.escape(path.path() + ends + path.because()));
    out.printRow(width, "bytes", bytes() + " handed over, " + socketBytes + " on the socket");
    out.printRow(
        width,
        "time",
        String.format(
            Locale.ROOT, "%.1f ms from put to acknowledgement, in a cold JVM", nanos / 1e6));
  }
}
