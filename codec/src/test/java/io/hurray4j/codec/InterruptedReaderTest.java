package io.hurray4j.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InterruptedReaderTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"a path", "a channel", "a pipe"})
  void interruptingOneReaderLeavesTheFileOpenForTheOthers(String origin) throws Exception {
    byte[] bytes = new byte[2 << 20];
    new Random(1).nextBytes(bytes);
    try (HurrayFile file = open(written(bytes), origin)) {
      ByteSource buffer = file.buffer(file.entries().get(0), 0);
      // The interrupts land before, within and between reads.
      for (int round = 0; round < 20; round++) {
        FutureTask<Void> reads =
            new FutureTask<>(
                () -> {
                  for (ByteBuffer target = ByteBuffer.allocate(bytes.length); ; ) {
                    buffer.read(0, target.clear());
                  }
                });
        Thread reader = new Thread(reads);
        reader.start();
        Thread.sleep(round % 5);
        reader.interrupt();
        assertThatThrownBy(reads::get).hasCauseInstanceOf(IOException.class);

        ByteBuffer read = ByteBuffer.allocateDirect(bytes.length);
        buffer.read(0, read);
        assertThat(read.flip().mismatch(ByteBuffer.wrap(bytes))).isEqualTo(-1);
      }
    }
  }

  private static HurrayFile open(Path path, String origin) throws IOException {
    if (origin.equals("a path")) {
      return HurrayFile.open(path);
    } else if (origin.equals("a channel")) {
      return HurrayFile.open(ByteSource.wrap(FileChannel.open(path)), Limits.defaults());
    }
    try (FileChannel pipe = FileChannel.open(path)) {
      return HurrayFile.open(ByteSource.copyOf(pipe), Limits.defaults());
    }
  }

  private Path written(byte[] bytes) throws IOException {
    Path path = directory.resolve("f.hrry");
    try (HurrayFileWriter writer =
        HurrayFileWriter.create(path, HurrayFileWriter.Options.defaults())) {
      writer.write(
          "t",
          TensorDescriptor.of(ElementType.UINT8, bytes.length),
          List.of(ByteSource.wrap(bytes)));
      writer.commit();
    }
    return path;
  }
}
