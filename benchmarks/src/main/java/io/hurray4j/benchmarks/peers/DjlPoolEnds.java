package io.hurray4j.benchmarks.peers;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import ai.djl.ModelException;
import ai.djl.inference.Predictor;
import ai.djl.modality.Input;
import ai.djl.modality.Output;
import ai.djl.ndarray.BytesSupplier;
import ai.djl.translate.TranslateException;
import io.hurray4j.benchmarks.transfer.Ends;
import io.hurray4j.benchmarks.transfer.ModelCall;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Calls djl_pool_ends.py in batches, through DJL's {@code batchPredict}. The queue before that is
 * ours, and as plain as one can be.
 */
public final class DjlPoolEnds implements Ends.Connecting {
  private record Job(Input input, CompletableFuture<Output> output) {}

  private final BlockingQueue<Job> jobs = new LinkedBlockingQueue<>();

  @Override
  public Ends.Driver connect(String cpus) throws IOException, ModelException {
    Predictor<Input, Output> worker = DjlEnds.load("djl_pool_ends.py", cpus).newPredictor();
    Thread.ofPlatform().daemon().start(() -> serve(worker));
    return ModelCall.driver(
        (method, arrays, shape) -> {
          float[] row = arrays.getFirst();
          ByteBuffer bytes = ByteBuffer.allocate(row.length * Float.BYTES).order(LITTLE_ENDIAN);
          bytes.asFloatBuffer().put(row);
          Job job = new Job(new Input(), new CompletableFuture<>());
          job.input.add("x", (BytesSupplier) bytes::duplicate);
          jobs.add(job);
          Output output = job.output.join();
          if (output.getCode() != 200) {
            throw new IOException(output.getMessage());
          }
          return ModelCall.toFloats(output.getData().toByteBuffer());
        });
  }

  private void serve(Predictor<Input, Output> worker) {
    try {
      while (true) {
        List<Job> batch = new ArrayList<>(List.of(jobs.take()));
        jobs.drainTo(batch, 63);
        List<Output> outputs = worker.batchPredict(batch.stream().map(Job::input).toList());
        for (int i = 0; i < batch.size(); i++) {
          batch.get(i).output.complete(outputs.get(i));
        }
      }
    } catch (InterruptedException | TranslateException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
