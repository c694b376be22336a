package io.hurray4j.cli.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferPath;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a seccomp filter denies {@code memfd_create}, tensors are copied, with that reason. */
@EnabledOnOs(OS.LINUX)
class SeccompIT {
  private static final int EPERM = 1;
  private static final int ENOSYS = 38;
  private static final int SIZE = 1 << 20;

  @AutoClose private final Scene scene = new Scene();

  @ParameterizedTest
  @ValueSource(ints = {EPERM, ENOSYS})
  void aConfinedClientSendsAndFetches(int errno) throws Exception {
    Child server = scene.serve("unix").listen();
    Path file = Files.write(scene.path("k"), Values.of("k", SIZE, 0));
    Jvm send = scene.command("send", file, "--raw", "--to", scene.socket());
    assertThat(send.denyingMemfd(errno).start().exits(0)).contains("socket", "memfd_create");
    Values.check(scene.connect(server), "k", SIZE, 0);

    Path out = scene.path("out");
    Jvm fetch = scene.command("fetch", "k", "--raw", "--out", out, "--from", scene.socket());
    fetch.denyingMemfd(errno).start().exits(0);
    assertThat(Files.mismatch(file, out)).isEqualTo(-1);
  }

  @Test
  void aConfinedServerServesItsFilesAndTakesPuts() throws Exception {
    Child server = scene.serve("unix", scene.file(0, 2, SIZE, 0)).denyingMemfd(EPERM).listen();
    TensorClient client = scene.connect(server);
    assertThat(Values.check(client, "t1", SIZE, 0)).isEqualTo(TransferPath.SOCKET);
    Receipt receipt = Values.get(Values.put(client, "k", SIZE, 0));
    assertThat(receipt.path()).isEqualTo(TransferPath.SOCKET);
    assertThat(receipt.copyReason().orElseThrow()).contains("memfd_create");
    Values.check(client, "k", SIZE, 0);
  }

  @Test
  void aConfinedSendReachesItsOwnReceiver() throws Exception {
    Jvm send = scene.command("send", scene.file(0, 2, SIZE, 0)).denyingMemfd(EPERM);
    assertThat(send.start().exits(0)).contains("socket", "memfd_create");
  }
}
