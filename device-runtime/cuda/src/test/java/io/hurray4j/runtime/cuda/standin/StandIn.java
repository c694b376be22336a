package io.hurray4j.runtime.cuda.standin;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.runtime.cuda.CudaBackend;
import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.spi.Driver;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import net.jqwik.api.lifecycle.LifecycleContext;
import net.jqwik.api.lifecycle.SkipExecutionHook;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Steers the stand-in for libcuda. As an extension, it fails a test that misuses it or leaks. */
@SuppressWarnings("restricted")
public final class StandIn
    implements SkipExecutionHook, BeforeAllCallback, BeforeEachCallback, AfterEachCallback {
  private static final Path FOLDER = Path.of("target", "stand-in").toAbsolutePath();
  private static final Path LIBRARY = FOLDER.resolve("libcuda.so.1");
  private static final String MISSING =
      "the stand-in for libcuda needs a C compiler on Linux amd64";
  private static final boolean IN_CI = System.getProperty("ci") != null;
  private static final long PATIENCE_NANOS = 10_000_000_000L;
  private static Map<String, Integer> expected = Map.of();

  @Override
  public void beforeAll(ExtensionContext context) {
    require(Files.exists(LIBRARY), MISSING);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    begin();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    end();
  }

  /** For jqwik, to which a failed assumption is a failure. */
  @Override
  public SkipResult shouldBeSkipped(LifecycleContext context) {
    return Files.exists(LIBRARY) || IN_CI ? SkipResult.doNotSkip() : SkipResult.skip(MISSING);
  }

  /** Skips the test, except in CI, where nothing may be missing. */
  public static void require(boolean present, String why) {
    if (IN_CI) {
      assertThat(present).as(why).isTrue();
    }
    assumeTrue(present, why);
  }

  /** Runs a check that is no test of its own, and fails it as it would a test. */
  public static void strictly(Runnable check) {
    begin();
    check.run();
    end();
  }

  private static void begin() {
    expected = held();
  }

  private static void end() {
    fail("", 0, 0);
    failWork(0);
    // The runtime's poller closes its own event a moment after the stream has gone.
    long start = System.nanoTime();
    while (!held().equals(expected) && System.nanoTime() - start < PATIENCE_NANOS) {
      LockSupport.parkNanos(1_000_000);
    }
    assertThat(violations()).as("misuse of the driver").isEmpty();
    assertThat(held()).as("what is live in the driver").isEqualTo(expected);
  }

  /** Returns what is live, but for the kernels, which stay loaded. */
  private static Map<String, Integer> held() {
    Map<String, Integer> live = live();
    live.remove("module");
    return live;
  }

  public static void expectLeakOf(String kind) {
    expected.merge(kind, 1, Integer::sum);
  }

  public static Driver device(int ordinal) {
    return new CudaBackend().load().get(ordinal);
  }

  /** Fails one call of a function, after {@code skip} have gone through. */
  public static void fail(String function, int skip, int code) {
    try (Arena arena = Arena.ofConfined()) {
      var signature = FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, JAVA_INT);
      call("standInFail", signature, CValues.string(arena, function), skip, code);
    }
  }

  /** Fails the next fill, copy or kernel that runs. */
  public static void failWork(int code) {
    call("standInFailWork", FunctionDescriptor.ofVoid(JAVA_INT), code);
  }

  /** Returns how many things of each kind exist. */
  public static Map<String, Integer> live() {
    return counts("standInLive");
  }

  /** Returns and forgets how often each function has been called. */
  public static Map<String, Integer> calls() {
    return counts("standInCalls");
  }

  private static Map<String, Integer> counts(String function) {
    Map<String, Integer> counts = new TreeMap<>();
    text(function)
        .lines()
        .map(line -> line.split(" ", 2))
        .forEach(words -> counts.put(words[1], Integer.valueOf(words[0])));
    return counts;
  }

  /** Returns and forgets the misuse so far. */
  public static List<String> violations() {
    return text("standInViolations").lines().toList();
  }

  private static String text(String function) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment text = arena.allocate(4096);
      call(function, FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT), text, (int) text.byteSize());
      return CValues.readString(text);
    }
  }

  private static void call(String function, FunctionDescriptor signature, Object... arguments) {
    MemorySegment symbol =
        SymbolLookup.libraryLookup(LIBRARY, Arena.global()).find(function).orElseThrow();
    try {
      Linker.nativeLinker().downcallHandle(symbol, signature).invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }
}
