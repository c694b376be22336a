package io.hurray4j.cli.limits;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.cli.OtherUser;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JVM that is about to start on the packaged application, with its limits and its user. */
final class Jvm {
  static final String PYTHON = "/usr/bin/python3";

  private static final Path APP = Scene.ROOT.resolve("cli/target/app");

  // Makes memfd_create fail with the errno in its first argument, and runs the rest.
  private static final String DENY_MEMFD =
      """
      import ctypes, os, platform, struct, sys
      call = {"x86_64": 319, "aarch64": 279}[platform.machine()]
      steps = [(0x20, 0, 0, 0), (0x15, 0, 1, call), (6, 0, 0, 0x50000 | int(sys.argv[1])),
               (6, 0, 0, 0x7FFF0000)]
      code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *s) for s in steps))
      prctl = ctypes.CDLL(None).prctl
      assert prctl(38, 1, 0, 0, 0) == 0  # PR_SET_NO_NEW_PRIVS
      assert prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0
      os.execv(sys.argv[2], sys.argv[2:])
      """;

  private final Scene scene;
  private final List<String> wrappers = new ArrayList<>();
  private final List<String> flags = new ArrayList<>(List.of("-Xmx256m"));
  private final String mainClass;
  private final Object[] args;
  private Integer user;

  Jvm(Scene scene, String mainClass, Object... args) {
    this.scene = scene;
    this.mainClass = mainClass;
    this.args = args;
  }

  static void assumePython() {
    assume(Files.isExecutable(Path.of(PYTHON)), "found no " + PYTHON);
  }

  static void assumeRoot() {
    assume(System.getProperty("user.name").equals("root"), "only root can act as another user");
  }

  private static void assume(boolean condition, String otherwise) {
    assumeTrue(condition || System.getProperty("ci") != null, otherwise);
  }

  Jvm heap(String size) {
    flags.add("-Xmx" + size);
    return this;
  }

  /** Runs it on {@code "epoll"} or {@code "nio"}. */
  Jvm on(String transport) {
    flags.add("-Dio.netty.transport.noNative=" + transport.equals("nio"));
    return this;
  }

  Jvm descriptors(int limit) {
    wrappers.addAll(0, List.of("prlimit", "--nofile=" + limit));
    return this;
  }

  /** Runs it as a user who has no privilege. */
  Jvm user(int id) {
    assumeRoot();
    user = id;
    return this;
  }

  /** Runs it under a seccomp filter that makes {@code memfd_create} fail. */
  Jvm denyingMemfd(int errno) {
    assumePython();
    wrappers.addAll(List.of(PYTHON, "-I", "-c", DENY_MEMFD, String.valueOf(errno)));
    return this;
  }

  Child start() throws IOException {
    String tests = Jvm.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    ProcessBuilder builder =
        new ChildJvm()
            .under(wrappers)
            .shortLived()
            .flags(
                "-XX:SharedArchiveFile=" + APP.resolve("classes.jsa"),
                "-Djava.library.path=" + APP.resolve("native"),
                "--class-path=" + APP.resolve("hurray4j.jar") + File.pathSeparator + tests)
            .flags(flags)
            .builder(mainClass, args);
    return scene.start(user == null ? builder : OtherUser.run(user, builder));
  }

  /** Starts a server, and waits until it listens. */
  Child listen() throws IOException, InterruptedException {
    Child server = start();
    var unused = server.address();
    return server;
  }
}
