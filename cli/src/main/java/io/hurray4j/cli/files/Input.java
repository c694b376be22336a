package io.hurray4j.cli.files;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.HurrayFile;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.FileSource;
import io.hurray4j.formats.HexInputStream;
import io.hurray4j.formats.MalformedFileException;
import io.hurray4j.formats.MalformedHexException;
import io.hurray4j.formats.NotRepresentableException;
import io.hurray4j.formats.NpyFile;
import io.hurray4j.formats.SafetensorsCheckpoint;
import io.hurray4j.formats.SafetensorsFile;
import io.hurray4j.formats.internal.FileStamp;
import io.hurray4j.formats.internal.Signatures;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/**
 * A file or a checkpoint named on the command line, or standard input. Its first bytes can be
 * looked at before it is read.
 */
public final class Input implements AutoCloseable {
  private static final int TEXT_SAMPLE_BYTES = 1024;
  private static final String DIRECTORY = "it is a directory";

  private final String name;
  private final ReadableByteChannel rest;
  private final long regularSize;
  private final @Nullable Path checkpoint;
  private final @Nullable FileStamp stamp;
  private ByteBuffer peeked = ByteBuffer.allocate(0);
  private @Nullable ByteSource source;
  private @Nullable TensorFile tensorFile;

  private Input(
      String name,
      ReadableByteChannel channel,
      long regularSize,
      @Nullable Path checkpoint,
      @Nullable FileStamp stamp) {
    this.stamp = stamp;
    this.name = name;
    this.rest = channel;
    this.regularSize = regularSize;
    this.checkpoint = checkpoint;
  }

  public static Input open(String name, Terminal terminal) throws IOException {
    if (name.equals("-")) {
      return new Input(name, Channels.newChannel(terminal.in()), 0, null, null);
    }
    try {
      Path path = Path.of(name);
      BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
      if (attributes.isDirectory()) {
        return new Input(name, Channels.newChannel(new NoBytes()), 0, path, null);
      }
      long size = attributes.isRegularFile() ? attributes.size() : 0;
      return new Input(
          name,
          FileChannel.open(path),
          size,
          SafetensorsCheckpoint.isCheckpoint(path) ? path : null,
          size > 0 ? new FileStamp("it", path, attributes) : null);
    } catch (InvalidPathException e) {
      throw new IOException("the name is not a path in this locale's encoding", e);
    }
  }

  /** What a command does with its one input. */
  @FunctionalInterface
  public interface Job<T> {
    T run(Input input) throws IOException;
  }

  /** Runs {@code job} on an input, and names the input in whatever goes wrong with it. */
  public static <T> T read(String name, Terminal terminal, Job<T> job) throws CommandException {
    try (Input input = open(name, terminal)) {
      return job.run(input);
    } catch (FormatException | MalformedFileException | NotRepresentableException e) {
      throw CommandException.invalid(name + ": " + e.getMessage(), e);
    } catch (MalformedHexException e) {
      throw CommandException.invalid(name + ": " + Rule.HEX_MALFORMED + " at " + e.getMessage(), e);
    } catch (IOException e) {
      throw e instanceof CommandException failure ? failure : CommandException.unreadable(name, e);
    }
  }

  /** Returns the name without its directories, which is the default key of a tensor. */
  public String baseName() {
    return name.equals("-") ? "stdin" : String.valueOf(Path.of(name).getFileName());
  }

  /** Returns the size of a regular file, or 0 for an input that has to be read to tell. */
  public long regularSize() {
    return regularSize;
  }

  /** Returns the first {@code length} bytes, or all there are, and leaves them to be read. */
  public byte[] peek(int length) throws IOException {
    if (length > peeked.limit()) {
      ByteBuffer more = ByteBuffer.allocate(length).put(peeked);
      while (more.hasRemaining() && rest.read(more) >= 0) {}
      peeked = more.flip();
    }
    byte[] head = new byte[Math.min(length, peeked.limit())];
    peeked.get(0, head);
    return head;
  }

  /** Returns enough to hold the largest descriptor, and to tell whether anything follows it. */
  public byte[] peekDescriptor() throws IOException {
    int most = Limits.defaults().maxDescriptorBytes();
    return peek(1 + (regularSize > 0 ? (int) Math.min(regularSize, most) : most));
  }

  /** Returns the bytes in order. */
  public ReadableByteChannel channel() {
    return new ReadableByteChannel() {
      @Override
      public int read(ByteBuffer target) throws IOException {
        if (!peeked.hasRemaining()) {
          return rest.read(target);
        }
        int length = Math.min(peeked.remaining(), target.remaining());
        target.put(peeked.slice(peeked.position(), length));
        peeked.position(peeked.position() + length);
        return length;
      }

      @Override
      public boolean isOpen() {
        return rest.isOpen();
      }

      @Override
      public void close() {}
    };
  }

  /** Returns the bytes in order or, if they are text, those that they spell in hex. */
  public InputStream binaryOrHex() throws IOException {
    boolean text = Signatures.isText(peek(TEXT_SAMPLE_BYTES));
    InputStream in = Channels.newInputStream(channel());
    return text ? HexInputStream.of(in) : in;
  }

  /** Returns the bytes for reading at any position. A pipe is copied to a temporary file. */
  public ByteSource source() throws IOException {
    if (source == null) {
      source = regularSize > 0 ? FileSource.forOneThread((FileChannel) rest) : copyToFile();
    }
    return source;
  }

  /** Throws, naming the shard, if the file or the checkpoint has changed since it was opened. */
  public void requireUnchanged() throws IOException {
    if (tensorFile instanceof SafetensorsCheckpoint shards) {
      shards.requireUnchanged();
    } else if (stamp != null) {
      stamp.requireUnchanged();
    }
  }

  /** Returns whether this is a sharded checkpoint's index, or a folder. */
  public boolean isCheckpoint() {
    return checkpoint != null;
  }

  /**
   * Returns the tensors, whose buffers can be read in any order until this input is closed. The
   * caller deals with those that are {@linkplain TensorFile#refused() refused}.
   */
  public TensorFile tensorFile(InputFormat format) throws IOException {
    if (tensorFile == null) {
      Limits limits = Limits.defaults();
      tensorFile =
          switch (format) {
            case FILE -> HurrayFile.open(source(), limits);
            case NPY -> NpyFile.open(source(), limits);
            case SAFETENSORS ->
                checkpoint != null
                    ? SafetensorsCheckpoint.openRepresentable(checkpoint, limits)
                    : SafetensorsFile.openRepresentable(source(), limits);
            case DESCRIPTOR, STREAM -> TensorList.ofStream(source());
            case HANDLE, TABLE ->
                throw new IllegalArgumentException("a " + format + " has no tensors");
          };
    }
    return tensorFile;
  }

  /** Returns {@link #tensorFile} for a command that needs every tensor, or names one it lacks. */
  public TensorFile wholeTensorFile(InputFormat format) throws IOException {
    TensorFile file = tensorFile(format);
    if (!file.refused().isEmpty()) {
      throw CommandException.invalid(name + ": " + file.refused().values().iterator().next());
    }
    return file;
  }

  private ByteSource copyToFile() throws CommandException {
    try {
      return ByteSource.copyOf(channel());
    } catch (IOException e) {
      if (checkpoint != null) {
        throw CommandException.unreadable(name, e);
      }
      throw CommandException.usage(
          "cannot copy " + name + " to a temporary file in " + System.getProperty("java.io.tmpdir"),
          e);
    }
  }

  @Override
  public void close() throws IOException {
    TensorFile opened = tensorFile;
    try (rest;
        opened) {
      if (source != null) {
        source.close();
      }
    }
  }

  /** Stands for the bytes of a checkpoint's folder. */
  private static final class NoBytes extends InputStream {
    @Override
    public int read() throws IOException {
      throw new IOException(DIRECTORY);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      return read();
    }
  }
}
