package io.hurray4j.benchmarks.peers;

import io.hurray4j.benchmarks.transfer.Ends;
import io.hurray4j.benchmarks.transfer.ModelCall;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.IdentityHashMap;
import jep.DirectNDArray;
import jep.Interpreter;
import jep.NDArray;
import jep.SharedInterpreter;

/** Calls jep_ends.py in an interpreter that Jep embeds in this process. */
public final class JepEnds implements Ends.Connecting {
  // Each array has native memory that is used again, and that NumPy wraps without a copy.
  private final IdentityHashMap<float[], DirectNDArray<FloatBuffer>> staging =
      new IdentityHashMap<>();

  @Override
  public Ends.Driver connect(String cpus) {
    Interpreter python = new SharedInterpreter();
    python.exec("from jep_ends import add, total");
    return ModelCall.driver(
        (method, arrays, shape) -> {
          Object[] inputs = new Object[arrays.size()];
          Arrays.setAll(inputs, i -> stage(arrays.get(i), shape));
          return (float[]) ((NDArray<?>) python.invoke(method, inputs)).getData();
        });
  }

  private DirectNDArray<FloatBuffer> stage(float[] array, long[] shape) {
    DirectNDArray<FloatBuffer> staged =
        staging.computeIfAbsent(
            array,
            ignored ->
                new DirectNDArray<>(
                    ByteBuffer.allocateDirect(array.length * Float.BYTES)
                        .order(ByteOrder.nativeOrder())
                        .asFloatBuffer(),
                    Arrays.stream(shape).mapToInt(Math::toIntExact).toArray()));
    staged.getData().put(0, array);
    return staged;
  }
}
