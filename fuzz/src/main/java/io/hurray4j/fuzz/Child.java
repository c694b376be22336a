package io.hurray4j.fuzz;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.fuzz.targets.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The JVMs that campaigns and coverage run in, and their entry points. */
public final class Child {
  private static Target fuzzed = Target.HANDLE;

  private Child() {}

  /** Runs a JVM on our class path to its end, and returns its exit status. */
  static int run(Path log, List<String> arguments) throws IOException, InterruptedException {
    List<String> command =
        new ChildJvm()
            .flags(
                "-Xmx512m",
                "-XX:-OmitStackTraceInFastThrow",
                "-XX:+EnableDynamicAgentLoading",
                "-Dsun.misc.unsafe.memory.access=allow",
                "-Dproject.root=" + System.getProperty("project.root", ""))
            .command();
    command.addAll(arguments);
    Process child =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    Thread stopper = new Thread(child::destroy);
    Runtime.getRuntime().addShutdownHook(stopper);
    try {
      return child.waitFor();
    } finally {
      child.destroy();
    }
  }

  /** Called by Jazzer, once. */
  public static void fuzzerInitialize(String[] args) {
    fuzzed = Target.valueOf(args[0]);
  }

  /** Called by Jazzer for each input. */
  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    fuzzed.run(input);
  }

  /** Replays the inputs of the named targets, given the project's folder and the corpus's. */
  public static void main(String[] args) throws IOException {
    Corpus corpus = new Corpus(Path.of(args[0]), Path.of(args[1]));
    for (String name : List.of(args).subList(2, args.length)) {
      Target target = Target.valueOf(name);
      for (Path input : Corpus.filesIn(corpus.seeded(target))) {
        try {
          target.run(Files.readAllBytes(input));
        } catch (RuntimeException | AssertionError finding) {
          throw new AssertionError(input + " fails", finding);
        }
      }
    }
    System.exit(0);
  }
}
