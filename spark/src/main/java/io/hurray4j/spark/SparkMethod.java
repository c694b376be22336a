package io.hurray4j.spark;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * Applies a worker's method to columns of a Dataset, and adds its outputs as columns. Each executor
 * runs one pool of workers, which its tasks share. For one thread; a Dataset that it has returned
 * does not change with it.
 *
 * <pre>{@code
 * Dataset<Row> embedded =
 *     SparkMethod.of("embed", "python3", "model.py")
 *         .input("text")
 *         .output("embedding", DataTypes.createArrayType(DataTypes.FloatType))
 *         .applyTo(documents);
 * }</pre>
 *
 * <p>The method gets a row for each row of a batch, and must return as many. It may see a row more
 * than once, as any function in Spark may.
 */
public final class SparkMethod {
  private final String method;
  private final List<String> command;
  private final Map<String, List<Long>> inputs = new LinkedHashMap<>();
  private final Map<String, OutputColumn> outputs = new LinkedHashMap<>();
  private final Map<String, String> environment = new HashMap<>();
  private int workers;
  private int batchRows = 1024;
  private Duration timeout = Duration.ofMinutes(10);

  private SparkMethod(String method, List<String> command) {
    this.method = requireNonNull(method);
    this.command = List.copyOf(command);
    require(!command.isEmpty(), "the command is empty");
  }

  /** Names a method, and the command of the worker that serves it. */
  public static SparkMethod of(String method, String... command) {
    return new SparkMethod(method, List.of(command));
  }

  /** Passes a column as the input of that name. Its arrays must all be as long as the first. */
  public SparkMethod input(String column) {
    return input(column, new long[0]);
  }

  /** Passes a column of flat arrays, each of which has this shape in row-major order. */
  public SparkMethod input(String column, long... rowShape) {
    require(
        Arrays.stream(rowShape).allMatch(size -> size > 0),
        "a size of '" + column + "' is not above 0");
    inputs.put(requireNonNull(column), Arrays.stream(rowShape).boxed().toList());
    return this;
  }

  /**
   * Adds the output of this name as a column. An array type takes all its later dimensions, flat.
   */
  public SparkMethod output(String column, DataType type) {
    outputs.put(column, new OutputColumn(column, type, ColumnType.of(column, type)));
    return this;
  }

  /** Sets the most rows of a call: 1,024 by default. A batch also ends once it has 32 MiB. */
  public SparkMethod batchRows(int rows) {
    require(rows >= 1, "a batch's size is " + rows + "; it must be 1 or more");
    batchRows = rows;
    return this;
  }

  /** Sets the workers of a pool: by default one for a GPU, or else one for each task slot. */
  public SparkMethod workers(int count) {
    require(count >= 1, "the count is " + count + "; it must be 1 or more");
    workers = count;
    return this;
  }

  /** Sets a variable for the workers, beside the executor's. */
  public SparkMethod environment(String name, String value) {
    environment.put(requireNonNull(name), requireNonNull(value));
    return this;
  }

  /**
   * Sets how long a batch may take, waiting included, or a worker to start: 10 minutes by default.
   */
  public SparkMethod timeout(Duration timeout) {
    require(timeout.isPositive(), "the timeout is " + timeout + "; it must be above 0");
    this.timeout = timeout;
    return this;
  }

  /**
   * Returns the rows of {@code data}, in order, with the outputs after their columns. A row with a
   * null in any input gets nulls, and is not sent. No method runs until an action does.
   *
   * @throws IllegalArgumentException naming a column that is missing, is there already or has a
   *     type that cannot be passed; or if the Dataset is a stream or Spark Connect's
   */
  public Dataset<Row> applyTo(Dataset<?> data) {
    require(!inputs.isEmpty() && !outputs.isEmpty(), "name at least one input and one output");
    require(!data.isStreaming(), "the Dataset is a stream; apply the method in foreachBatch");
    if (!(data.sparkSession() instanceof SparkSession session)) {
      throw new IllegalArgumentException(
          "Spark Connect cannot run it; submit the job to the cluster");
    }
    StructType schema = data.schema();
    List<InputColumn> columns = new ArrayList<>();
    inputs.forEach((name, shape) -> columns.add(InputColumn.of(data.schema(), name, shape)));
    for (OutputColumn output : outputs.values()) {
      require(
          Arrays.stream(schema.fieldNames()).noneMatch(output.name()::equalsIgnoreCase),
          "there is a column '" + output.name() + "' already");
      schema = schema.add(output.name(), output.sparkType(), true);
    }
    Job job =
        new Job(
            method,
            new ExecutorPool.Spec(command, Map.copyOf(environment), workers, timeout),
            List.copyOf(columns),
            List.copyOf(outputs.values()),
            batchRows);
    // Spark's internal rows, since making a Row would box every element of every array.
    JavaRDD<InternalRow> rows =
        data.queryExecution()
            .toRdd()
            .toJavaRDD()
            .mapPartitions(partition -> new PartitionIterator(job, partition));
    return session.internalCreateDataFrame(rows.rdd(), schema, false);
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
