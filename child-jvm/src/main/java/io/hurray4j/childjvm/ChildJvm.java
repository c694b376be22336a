package io.hurray4j.childjvm;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Builds the command of a JVM that has this one's JDK, class path and native libraries. It gets
 * native access and the serial collector. A flag that sets a value again replaces the earlier one.
 *
 * <pre>{@code
 * Process server = new ChildJvm().flags("-Xmx256m").builder(Server.class.getName(), port).start();
 * }</pre>
 */
public final class ChildJvm {
  private final List<String> launcher = new ArrayList<>();
  private final List<String> flags =
      new ArrayList<>(
          List.of(
              "-XX:+UseSerialGC",
              "-XX:-UsePerfData",
              "-Xlog:disable", // The JVM logs to standard output, where the child's answers go.
              "-Xlog:os*=warning,gc*=warning:stderr",
              "--enable-native-access=ALL-UNNAMED",
              "-Djava.library.path=" + System.getProperty("java.library.path"),
              "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
              "--class-path=" + System.getProperty("java.class.path")));

  public ChildJvm flags(String... more) {
    return flags(List.of(more));
  }

  public ChildJvm flags(List<String> more) {
    flags.addAll(more);
    return this;
  }

  /** Leaves out the optimizing compiler, which a short-lived process would only pay for. */
  public ChildJvm shortLived() {
    return flags("-XX:TieredStopAtLevel=1");
  }

  /** Runs it through a command such as {@code prlimit}, inside those that were given before. */
  public ChildJvm under(List<String> command) {
    launcher.addAll(command);
    return this;
  }

  /** Returns the words that come before the main class. */
  public List<String> command() {
    List<String> command = new ArrayList<>(launcher);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(flags);
    return command;
  }

  /** Returns a builder whose standard error is this process's. Each argument becomes its text. */
  public ProcessBuilder builder(String mainClass, Object... arguments) {
    List<String> command = command();
    command.add(mainClass);
    Stream.of(arguments).map(Object::toString).forEach(command::add);
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
  }
}
