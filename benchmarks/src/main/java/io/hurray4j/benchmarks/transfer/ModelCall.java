package io.hurray4j.benchmarks.transfer;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A call of a Python method from arrays of {@code float}, and the check of what it returns. */
public final class ModelCall {
  /** The size of each of the three inputs of a small call. */
  public static final int SMALL_BYTES = 4 << 10;

  /** The size of the one input of a call with a batch. */
  public static final int BATCH_BYTES = 32 * 3 * 224 * 224 * Float.BYTES;

  private static final ModelCall ADD = new ModelCall("add", 3, 1024);
  private static final ModelCall TOTAL = new ModelCall("total", 1, 32, 3, 224, 224);

  /** Makes one call, and waits for its one output. */
  @FunctionalInterface
  public interface Caller {
    float[] call(String method, List<float[]> inputs, long[] shape) throws Exception;
  }

  private final String method;
  private final long[] shape;
  private final List<float[]> inputs;

  private ModelCall(String method, int count, long... shape) {
    int length = (int) Arrays.stream(shape).reduce(1, Math::multiplyExact);
    this.method = method;
    this.shape = shape;
    this.inputs = Stream.generate(() -> new float[length]).limit(count).toList();
    inputs.forEach(input -> Arrays.fill(input, 1));
  }

  /** Returns a driver that numbers each call in its first input, and checks the output. */
  public static Ends.Driver driver(Caller caller) {
    return (load, count) -> {
      ModelCall call = load.bytes() == BATCH_BYTES ? TOTAL : ADD;
      long start = System.nanoTime();
      for (int i = 0; i < count; i++) {
        call.make(caller, i % 1000);
      }
      return System.nanoTime() - start;
    };
  }

  private void make(Caller caller, int number) throws Exception {
    float[] first = inputs.getFirst();
    first[first.length - 1] = 1 + number;
    float[] output = caller.call(method, inputs, shape);
    boolean isTotal = inputs.size() == 1;
    Payload.expect("the length of the output", isTotal ? 1 : first.length, output.length);
    Payload.expect(
        "the last element of the output",
        number + (long) (isTotal ? first.length : inputs.size()),
        (long) output[output.length - 1]);
  }
}
