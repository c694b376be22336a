package io.hurray4j.benchmarks.transfer;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** A call of a Python method from arrays of {@code float}, and the check of what it returns. */
public final class ModelCall {
  /** The size of each of the three inputs of a small call. */
  public static final int SMALL_BYTES = 4 << 10;

  /** The size of the one input of a call with a batch. */
  public static final int BATCH_BYTES = 32 * 3 * 224 * 224 * Float.BYTES;

  /** The size of a row for the model that takes about 10 ms on 64 of them. */
  public static final int HEAVY_ROW_BYTES = 2048 * Float.BYTES;

  /** The size of a row for the model that takes about 0.2 ms on 64 of them. */
  public static final int LIGHT_ROW_BYTES = 256 * Float.BYTES;

  /** Makes one call, and waits for its one output. */
  @FunctionalInterface
  public interface Caller {
    float[] call(String method, List<float[]> inputs, long[] shape) throws Exception;
  }

  /** The length of an output, and its last element for inputs that are all 1. */
  private record Answer(int length, long last) {}

  private final String method;
  private final Answer answer;
  private final long[] shape;
  private final List<float[]> inputs;

  /** Threads number their calls differently, so that the check sees another thread's output. */
  private final int offset = ThreadLocalRandom.current().nextInt(1000);

  private ModelCall(String method, int count, Answer answer, long... shape) {
    int length = (int) Arrays.stream(shape).reduce(1, Math::multiplyExact);
    this.method = method;
    this.answer = answer;
    this.shape = shape;
    this.inputs = Stream.generate(() -> new float[length]).limit(count).toList();
    inputs.forEach(input -> Arrays.fill(input, 1));
  }

  /**
   * Returns a driver that numbers each call in its first input, and checks the output. It calls on
   * its own thread, or for a load of several items on that many threads.
   */
  public static Ends.Driver driver(Caller caller) {
    ExecutorService threads = Executors.newCachedThreadPool();
    Map<Load, List<ModelCall>> prepared = new HashMap<>();
    return (load, count) -> {
      List<Callable<Boolean>> tasks =
          prepared.computeIfAbsent(load, ModelCall::prepare).stream()
              .<Callable<Boolean>>map(call -> () -> call.repeat(caller, count))
              .toList();
      long start = System.nanoTime();
      if (tasks.size() == 1) {
        tasks.getFirst().call();
      } else {
        for (Future<Boolean> done : threads.invokeAll(tasks)) {
          done.get();
        }
      }
      return System.nanoTime() - start;
    };
  }

  /** Returns the little-endian floats that remain in {@code bytes}. */
  public static float[] toFloats(ByteBuffer bytes) {
    FloatBuffer floats = bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
    float[] array = new float[floats.remaining()];
    floats.get(array);
    return array;
  }

  private static List<ModelCall> prepare(Load load) {
    return Stream.generate(() -> of(load)).limit(load.items()).toList();
  }

  private static ModelCall of(Load load) {
    if (load.kind() == Load.Kind.ROWS) {
      return new ModelCall("rows", 1, new Answer(16, 1), 1, load.bytes() / Float.BYTES);
    }
    return load.bytes() == BATCH_BYTES
        ? new ModelCall("total", 1, new Answer(1, BATCH_BYTES / Float.BYTES), 32, 3, 224, 224)
        : new ModelCall("add", 3, new Answer(1024, 3), 1024);
  }

  private boolean repeat(Caller caller, int count) throws Exception {
    for (int i = 0; i < count; i++) {
      make(caller, (offset + i) % 1000);
    }
    return true;
  }

  private void make(Caller caller, int number) throws Exception {
    float[] first = inputs.getFirst();
    first[first.length - 1] = 1 + number;
    float[] output = caller.call(method, inputs, shape);
    Payload.expect("the length of the output", answer.length, output.length);
    Payload.expect(
        "the last element of the output", number + answer.last, (long) output[output.length - 1]);
  }
}
