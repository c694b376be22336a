package io.hurray4j.benchmarks.peers;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import ai.djl.ModelException;
import ai.djl.inference.Predictor;
import ai.djl.modality.Input;
import ai.djl.modality.Output;
import ai.djl.ndarray.BytesSupplier;
import ai.djl.repository.zoo.Criteria;
import ai.djl.repository.zoo.ZooModel;
import ai.djl.util.Utils;
import io.hurray4j.benchmarks.transfer.Ends;
import io.hurray4j.benchmarks.transfer.ModelCall;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.IdentityHashMap;

/** Calls djl_ends.py through DJL's Python engine, which starts that process itself. */
public final class DjlEnds implements Ends.Connecting {
  // Each array has native bytes that are used again, and that an input wraps without a copy.
  private final IdentityHashMap<float[], ByteBuffer> staging = new IdentityHashMap<>();

  @Override
  public Ends.Driver connect(String cpus) throws IOException, ModelException {
    Predictor<Input, Output> predictor = load("djl_ends.py", cpus).newPredictor();
    return ModelCall.driver(
        (method, arrays, shape) -> {
          Input input = new Input();
          arrays.forEach(array -> input.add("x", (BytesSupplier) toBytes(array)::duplicate));
          Output output = predictor.predict(input);
          if (output.getCode() != 200) {
            throw new IOException(output.getMessage());
          }
          return ModelCall.toFloats(output.getData().toByteBuffer());
        });
  }

  /** Loads one of the benchmarks' scripts as a model, which lasts as long as this process. */
  static ZooModel<Input, Output> load(String script, String cpus)
      throws IOException, ModelException {
    // DJL kills the processes that files in the temporary folder name, so it gets one of its own.
    Path folder = Files.createTempDirectory("hurray4j-djl-");
    System.setProperty("java.io.tmpdir", folder.toString());
    System.setProperty("DJL_CACHE_DIR", folder.toString());
    Path benchmarks = Path.of(System.getProperty("project.root"), "benchmarks");
    ZooModel<Input, Output> model =
        Criteria.builder()
            .setTypes(Input.class, Output.class)
            .optEngine("Python")
            .optModelPath(benchmarks.resolve("src/main/python"))
            .optOption("entryPoint", script)
            .optOption("pythonExecutable", benchmarks.resolve("python").toString())
            .optOption("env", "CPUS=" + cpus.replace(',', ' '))
            .build()
            .loadModel();
    Runnable end =
        () -> {
          model.close();
          Utils.deleteQuietly(folder);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(end));
    return model;
  }

  private ByteBuffer toBytes(float[] array) {
    ByteBuffer bytes =
        staging.computeIfAbsent(
            array,
            ignored -> ByteBuffer.allocateDirect(array.length * Float.BYTES).order(LITTLE_ENDIAN));
    bytes.clear().asFloatBuffer().put(array);
    return bytes;
  }
}
