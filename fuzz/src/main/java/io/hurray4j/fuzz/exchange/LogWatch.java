package io.hurray4j.fuzz.exchange;

import java.util.List;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Gives the oracle the exceptions that Netty or the transport only logs, and prints nothing. */
final class LogWatch extends Handler {
  private static final List<Logger> LOGGERS =
      List.of(Logger.getLogger("io.netty"), Logger.getLogger("io.hurray4j"));

  private final Oracle oracle;

  private LogWatch(Oracle oracle) {
    this.oracle = oracle;
  }

  static LogWatch start(Oracle oracle) {
    LogWatch watch = new LogWatch(oracle);
    for (Logger logger : LOGGERS) {
      logger.addHandler(watch);
      logger.setUseParentHandlers(false);
    }
    return watch;
  }

  @Override
  public void publish(LogRecord entry) {
    String message = String.valueOf(entry.getMessage());
    oracle.check(
        !message.regionMatches(true, 0, "leak:", 0, 5),
        "nothing is left to the collector",
        message,
        entry.getParameters());
    if (entry.getThrown() != null) {
      oracle.onException(entry.getThrown());
    }
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    for (Logger logger : LOGGERS) {
      logger.removeHandler(this);
      logger.setUseParentHandlers(true);
    }
  }
}
