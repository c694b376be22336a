package io.hurray4j.cli.files;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.codec.internal.bytes.PendingFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * A file that appears whole at {@link #commit()} or not at all, also if the process is interrupted.
 * Its failures say that it could not be written.
 */
public final class OutputFile implements WritableByteChannel {
  private final String name;
  private final PendingFile pending;
  private final Thread onInterrupt = new Thread(this::discard);

  private OutputFile(String name, PendingFile pending) {
    this.name = name;
    this.pending = pending;
  }

  public static OutputFile create(String name) throws CommandException {
    if (name.equals("-")) {
      throw CommandException.usage(
          "cannot write to standard output; name a file, or ./- for one called that");
    }
    try {
      OutputFile file = new OutputFile(name, PendingFile.create(Path.of(name)));
      Runtime.getRuntime().addShutdownHook(file.onInterrupt);
      return file;
    } catch (InvalidPathException e) {
      throw CommandException.usage("cannot write " + name + ": " + e.getReason());
    } catch (NoSuchFileException e) {
      throw CommandException.usage("cannot write " + name + ": no such directory");
    } catch (IOException e) {
      throw CommandException.usage("cannot write " + name, e);
    }
  }

  @Override
  public int write(ByteBuffer bytes) throws CommandException {
    try {
      return pending.channel().write(bytes);
    } catch (IOException e) {
      throw failed(e);
    }
  }

  public void commit() throws CommandException {
    try {
      pending.commit();
    } catch (IOException e) {
      throw failed(e);
    }
  }

  private CommandException failed(IOException cause) {
    String why =
        cause instanceof ClosedChannelException ? "interrupted" : CommandException.reason(cause);
    return CommandException.invalid("cannot write " + name + ": " + why, cause);
  }

  @Override
  public boolean isOpen() {
    return pending.channel().isOpen();
  }

  private void discard() {
    try {
      pending.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Discards the file, unless it was committed. */
  @Override
  public void close() throws IOException {
    pending.close();
    try {
      Runtime.getRuntime().removeShutdownHook(onInterrupt);
    } catch (IllegalStateException exiting) {
      // The hook is running, and does no harm.
    }
  }
}
