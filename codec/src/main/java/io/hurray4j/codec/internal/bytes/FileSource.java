package io.hurray4j.codec.internal.bytes;

import io.hurray4j.codec.ByteSource;
import java.io.Closeable;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a file, which many threads can read. Interrupting a thread that reads a {@link
 * FileChannel} closes the channel for all, so these sources never read one on the caller's thread.
 * An interrupted reader gets an {@link InterruptedIOException}, and the others go on.
 */
public final class FileSource implements ByteSource {
  // The JDK stages a heap buffer in a native one as large, which it then keeps.
  private static final int CHUNK_BYTES = 1 << 20;

  // Windows parks a pool's threads on its completion port, so there the default pool serves.
  private static final @Nullable ExecutorService READS =
      File.separatorChar == '/' ? new CallingThread() : null;

  private static final ExecutorService HELPERS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "hurray4j-file-reader");
            thread.setDaemon(true);
            return thread;
          });

  /** Reads some bytes at a position, and returns how many, or -1 at the end. */
  private interface Reader {
    int read(ByteBuffer target, long position) throws IOException;
  }

  private final Closeable file;
  private final long size;
  private final Reader reader;

  private FileSource(Closeable file, long size, Reader reader) {
    this.file = file;
    this.size = size;
    this.reader = reader;
  }

  /** Opens a file as an asynchronous channel, which no interrupt closes. */
  public static ByteSource open(Path path, OpenOption... options) throws IOException {
    if (!path.getFileSystem().equals(FileSystems.getDefault())) {
      return wrap(FileChannel.open(path, options)); // Others have no asynchronous channels.
    }
    return own(AsynchronousFileChannel.open(path, Set.of(options), READS));
  }

  /** Reads a pipe to its end, into a temporary file that has no name. */
  public static ByteSource copyOf(ReadableByteChannel pipe) throws IOException {
    AsynchronousFileChannel file =
        AsynchronousFileChannel.open(
            Files.createTempFile("hurray4j-", null),
            Set.of(
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE),
            READS);
    try {
      InputStream in = Channels.newInputStream(pipe);
      byte[] chunk = new byte[64 << 10];
      long at = 0;
      for (int read = in.read(chunk); read >= 0; read = in.read(chunk)) {
        for (ByteBuffer rest = ByteBuffer.wrap(chunk, 0, read); rest.hasRemaining(); ) {
          at += await(file.write(rest, at));
        }
      }
    } catch (IOException | RuntimeException failure) {
      file.close();
      throw failure;
    }
    return own(file);
  }

  private static ByteSource own(AsynchronousFileChannel file) throws IOException {
    try {
      return new FileSource(file, file.size(), (target, at) -> await(file.read(target, at)));
    } catch (IOException failure) {
      file.close();
      throw failure;
    }
  }

  /** Takes over a channel, which helper threads then read. */
  public static ByteSource wrap(FileChannel file) throws IOException {
    return new FileSource(
        file,
        file.size(),
        (target, at) -> {
          ByteBuffer piece = ByteBuffer.allocate(target.remaining()); // The target may be confined.
          int read = await(HELPERS.submit(() -> file.read(piece, at)));
          target.put(piece.flip());
          return read;
        });
  }

  /** Takes over a channel that only the calling thread will use, and so needs no helper. */
  public static ByteSource forOneThread(FileChannel file) throws IOException {
    return new FileSource(file, file.size(), file::read);
  }

  private static int await(Future<Integer> count) throws IOException {
    try {
      return count.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interrupted();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RuntimeException misuse) {
        throw misuse;
      }
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
    }
  }

  private static InterruptedIOException interrupted() {
    return new InterruptedIOException("interrupted while reading a file");
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    Objects.checkFromIndexSize(position, target.remaining(), size);
    for (long at = position; target.hasRemaining(); ) {
      if (Thread.currentThread().isInterrupted()) {
        throw interrupted();
      }
      int read =
          reader.read(
              target.slice(target.position(), Math.min(target.remaining(), CHUNK_BYTES)), at);
      if (read < 0) {
        throw new EOFException("the file had " + size + " bytes and now ends at " + at);
      }
      target.position(target.position() + read);
      at += read;
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /** Runs each read on the thread that asks for it. */
  private static final class CallingThread extends AbstractExecutorService {
    @Override
    public void execute(Runnable task) {
      task.run();
    }

    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow() {
      return List.of();
    }

    @Override
    public boolean isShutdown() {
      return false;
    }

    @Override
    public boolean isTerminated() {
      return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
      return false;
    }
  }
}
