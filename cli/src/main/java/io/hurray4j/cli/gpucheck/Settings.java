package io.hurray4j.cli.gpucheck;

import io.hurray4j.transport.Address;
import java.nio.file.Path;
import java.util.List;

/** What a step's process is told. It may write in {@code folder}. */
record Settings(Path folder, String python, boolean unified, boolean quick) {
  private static final long QUICK_BYTES = 4 << 20;

  List<String> toArguments(Step step) {
    return List.of(step.name(), folder.toString(), python, "" + unified, "" + quick);
  }

  static Settings of(String[] arguments) {
    return new Settings(
        Path.of(arguments[1]),
        arguments[2],
        Boolean.parseBoolean(arguments[3]),
        Boolean.parseBoolean(arguments[4]));
  }

  Address socket(String name) {
    return Address.parse("unix:" + folder.resolve(name));
  }

  /** Returns the size to use where a full check uses {@code bytes}. */
  long bytes(long bytes) {
    return quick ? Math.min(bytes, QUICK_BYTES) : bytes;
  }

  /** Returns how long each figure is measured for. */
  long timingMillis() {
    return quick ? 50 : 1500;
  }
}
