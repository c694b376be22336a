package io.hurray4j.transport.internal.unix;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.hurray4j.runtime.internal.linux.Libc;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class UnixSocketsTest {
  @Test
  void readsWhatAPeerSentBeforeItClosedWithOurPacketsUnread(@TempDir Path folder)
      throws IOException {
    String path = folder.resolve("s").toString();
    int listener = UnixSockets.listen(path, UnixSockets.SEQPACKET);
    int ours = UnixSockets.connect(path, UnixSockets.SEQPACKET);
    try {
      int theirs = UnixSockets.accept(listener);
      UnixSockets.send(ours, new byte[] {1}, -1);
      UnixSockets.send(theirs, new byte[] {2}, -1);
      Libc.close(theirs);

      byte[] packet = new byte[1];
      assertThat(UnixSockets.receive(ours, packet, 0)).isEmpty();
      assertThat(packet).containsExactly(2);
      assertThatIOException()
          .isThrownBy(() -> UnixSockets.receive(ours, packet, 0))
          .withMessage("the side channel is closed");
    } finally {
      Libc.close(ours);
      Libc.close(listener);
    }
  }
}
