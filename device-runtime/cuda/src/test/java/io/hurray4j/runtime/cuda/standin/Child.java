package io.hurray4j.runtime.cuda.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.spi.Backend;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Memory;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.UUID;

/** Another process on the stand-in, which answers each line with a line. */
public final class Child implements AutoCloseable {
  private final Process process;
  private final BufferedReader answers;
  private final PrintStream questions;

  /** Starts it with NAME=VALUE settings of its environment, and JVM options. */
  public Child(String... settings) throws IOException {
    ChildJvm jvm = new ChildJvm().shortLived();
    Map<String, String> environment = new HashMap<>();
    for (String setting : settings) {
      if (setting.startsWith("-")) {
        jvm.flags(setting);
      } else {
        String[] parts = setting.split("=", 2);
        environment.put(parts[0], parts[1]);
      }
    }
    ProcessBuilder builder = jvm.builder(Main.class.getName());
    builder.environment().putAll(environment);
    process = builder.redirectErrorStream(true).start();
    answers = process.inputReader(UTF_8);
    questions = new PrintStream(process.getOutputStream(), true, UTF_8);
  }

  public String ask(String line) throws IOException {
    questions.println(line);
    return answers.readLine();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  static final class Main {
    private Scope scope;
    private Memory memory;

    public static void main(String[] args) {
      Main main = new Main();
      var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines();
      lines.forEach(line -> System.out.println(main.answerOrError(line.split(" ", -1))));
    }

    private String answerOrError(String[] words) {
      try {
        return answer(words);
      } catch (RuntimeException e) {
        return e.getClass().getSimpleName() + ": " + e.getMessage();
      }
    }

    private static Backend backend() {
      return ServiceLoader.load(Backend.class).stream()
          .filter(provider -> provider.type().getSimpleName().equals("CudaBackend"))
          .findFirst()
          .orElseThrow()
          .get();
    }

    private String answer(String[] words) {
      switch (words[0]) {
        case "module" -> {
          return backend().getClass().getModule().getName();
        }
        case "devices" -> {
          return backend().load().stream()
              .map(device -> device.name() + " " + device.memoryClasses())
              .toList()
              .toString();
        }
        case "use" -> {
          UUID uuid = UUID.fromString(words[1]);
          List<Driver> devices = backend().load();
          scope =
              new Scope(
                  devices.stream().filter(d -> uuid.equals(d.uuid())).findAny().orElseThrow());
        }
        case "allocate" -> memory = scope.allocate(2 << 20);
        case "export" ->
            memory = scope.driver.segments().create(MemoryClass.STANDARD, 2 << 20).memory();
        case "fill" ->
            scope.queue.fill(
                memory, Long.parseLong(words[1]), 16, HexFormat.of().parseHex(words[2]));
        case "fill-from" -> {
          try (Scope other = new Scope(backend().load().get(Integer.parseInt(words[1])))) {
            other.queue.fill(memory, 0, 16, Scope.counting(16));
          }
        }
        default -> throw new IllegalArgumentException(words[0]);
      }
      return "ok";
    }
  }
}
