package io.hurray4j.cli.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.TransferPath;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whose socket a client talks to, whom a server admits, and whose files it removes. */
@EnabledOnOs(OS.LINUX)
class UnixSocketIT {
  private static final int NOBODY = 65534;
  private static final int SIDECAR = 54321; // As in a container, it has no name.

  // Listens as another user, and prints how many bytes each client sent.
  private static final String STRANGER =
      """
      import os, socket, sys
      os.setuid(65534)
      os.umask(0)
      listener = socket.socket(socket.AF_UNIX)
      listener.bind(sys.argv[1])
      listener.listen()
      print("listening on unix:" + sys.argv[1], flush=True)
      for name in "first", "second":
          print(name, len(listener.accept()[0].recv(4096)), flush=True)
      """;

  @AutoClose private final Scene scene = new Scene();

  private Jvm send(String... more) throws Exception {
    Path file = scene.path("data");
    Files.write(file, Values.of("k", 1 << 20, 0));
    Object[] words = {"send", file, "--raw", "--key=k", "--to", scene.socket()};
    return scene.command(concat(words, more));
  }

  private Jvm fetch(String... more) {
    Object[] words = {"fetch", "k", "--raw", "--out", scene.path("out"), "--from", scene.socket()};
    return scene.command(concat(words, more));
  }

  private static Object[] concat(Object[] words, String[] more) {
    return Stream.concat(Stream.of(words), Stream.of(more)).toArray();
  }

  @ParameterizedTest
  @ValueSource(strings = {"epoll", "nio"})
  void notOneByteGoesToAnotherUsersSocket(String transport) throws Exception {
    Jvm.assumePython();
    Jvm.assumeRoot();
    Child stranger =
        scene.start(new ProcessBuilder(Jvm.PYTHON, "-I", "-c", STRANGER, scene.path("s") + ""));
    var unused = stranger.address();
    Child send = send().on(transport).start();
    assertThat(stranger.awaitLine("first ")).isEqualTo("0");
    assertThat(send.exits(1)).contains("nobody", "nothing was sent");
    Child fetch = fetch("--allow-user=12345").on(transport).user(SIDECAR).start();
    assertThat(stranger.awaitLine("second ")).isEqualTo("0");
    assertThat(fetch.exits(1)).contains("nobody", "nothing was sent");
  }

  @ParameterizedTest
  @ValueSource(strings = {"epoll", "nio"})
  void twoUsersWhoNameEachOtherShareMemoryAndAThirdIsKeptOut(String transport) throws Exception {
    scene.serve("unix", "--allow-user=" + SIDECAR).on(transport).user(NOBODY).listen();
    String trust = "--allow-user=nobody";
    assertThat(send(trust).on(transport).user(SIDECAR).start().exits(0)).contains("shared-memory");
    assertThat(fetch(trust).on(transport).user(SIDECAR).start().exits(0)).contains("shared-memory");
    assertThat(Files.mismatch(scene.path("data"), scene.path("out"))).isEqualTo(-1);
    assertThat(send(trust).on(transport).user(12345).start().exits(1))
        .contains("could not connect");
  }

  @ParameterizedTest
  @ValueSource(strings = {"epoll", "nio"})
  void rootsListenerIsTrustedWithoutBeingNamed(String transport) throws Exception {
    Jvm client = send().on(transport).user(NOBODY);
    Child server = scene.serve("unix", "--allow-user=nobody").on(transport).listen();
    assertThat(client.start().exits(0)).contains("shared-memory");
    Values.check(scene.connect(server), "k", 1 << 20, 0);
  }

  @ParameterizedTest
  @CsvSource({"epoll, s s.fd", "epoll, s", "nio, s"})
  void aServerThatStopsLeavesItsSuccessorsSocket(String transport, String removed)
      throws Exception {
    Child first = scene.serve("unix").on(transport).listen();
    for (String name : removed.split(" ", -1)) {
      Files.delete(scene.path(name));
    }
    Child second = scene.serve("unix").on(transport).listen();
    first.signal("TERM");
    first.exits(143);

    assertThat(Values.get(Values.put(scene.connect(second), "k", 16, 0)).path())
        .isEqualTo(TransferPath.SHARED_MEMORY);
    second.signal("TERM");
    second.exits(143);
    assertThat(scene.path("s")).doesNotExist();
    assertThat(scene.path("s.fd")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"epoll", "nio"})
  void aServerThatStopsLeavesAFileThatTookItsSocketsPlace(String transport) throws Exception {
    Child server = scene.serve("unix").on(transport).listen();
    for (String name : new String[] {"s", "s.fd"}) {
      Files.delete(scene.path(name));
      Files.writeString(scene.path(name), "mine");
    }
    server.signal("TERM");
    server.exits(143);
    assertThat(scene.path("s")).hasContent("mine");
    assertThat(scene.path("s.fd")).hasContent("mine");
  }
}
