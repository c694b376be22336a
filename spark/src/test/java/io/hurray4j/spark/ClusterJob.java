package io.hurray4j.spark;

import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.types.DataTypes.FloatType;
import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.apache.spark.sql.types.DataTypes.LongType;
import static org.apache.spark.sql.types.DataTypes.StringType;
import static org.apache.spark.sql.types.DataTypes.createArrayType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;

/** The job that {@link ClusterTest} submits. It fails if a check does. */
public final class ClusterJob {
  private final SparkSession spark = SparkSession.builder().getOrCreate();
  private final Path stage;
  private final String[] worker;

  private ClusterJob(Path stage, String... worker) {
    this.stage = stage;
    this.worker = worker;
  }

  public static void main(String[] args) throws IOException {
    ClusterJob job = new ClusterJob(Path.of(args[0]), args[1], "-B", args[2]);
    try {
      job.everyTypeSurvivesAndANullGivesANull();
      job.badInputNamesItsColumnAndItsCause();
      job.tenTimesTheRowsTakeNoMoreMemory();
      job.aMillionRowsSurviveAKilledWorkerAndAKilledExecutor();
    } finally {
      job.spark.stop();
    }
  }

  private SparkMethod method(String name) {
    return SparkMethod.of(name, worker).environment("STAGE", stage.toString());
  }

  private Dataset<Row> rows(long count, int partitions, String... columns) {
    return spark
        .range(0, count, 1, partitions)
        .selectExpr(Stream.concat(Stream.of("id"), Stream.of(columns)).toArray(String[]::new));
  }

  private void everyTypeSurvivesAndANullGivesANull() {
    Stream<String> numbers =
        Stream.of("boolean", "byte", "short", "int", "long", "float", "double")
            .flatMap(
                type ->
                    Stream.of(
                        "cast(id % 3 as " + type + ") as one_" + type,
                        "cast(array(id % 3, 0, id) as array<" + type + ">) as many_" + type));
    Stream<String> others =
        Stream.of(
            "if(id between 10 and 19, null, repeat('日本\\u0000😀', cast(id % 3 as int))) as text",
            "unhex(repeat('ff', cast(id % 3 as int))) as blob",
            "array(id, 1, if(id = 42, null, 2), 3) as square");
    Dataset<Row> data = rows(100, 4, Stream.concat(numbers, others).toArray(String[]::new));
    SparkMethod echo = method("echo").batchRows(5);
    for (StructField field : data.schema().fields()) {
      echo.input(field.name()).output(field.name() + "2", field.dataType());
    }
    echo.input("square", 2, 2).output("place", StringType).output("shapes", StringType);
    List<Row> rows = echo.applyTo(data).collectAsList();

    assertThat(rows)
        .map(row -> (int) row.getLong(0))
        .isEqualTo(IntStream.range(0, 100).boxed().toList());
    for (Row row : rows) {
      boolean hasNull = row.getLong(0) / 10 == 1 || row.getLong(0) == 42;
      for (String name : data.columns()) {
        assertThat(row.<Object>getAs(name + "2"))
            .as(name)
            .isEqualTo(hasNull ? null : row.getAs(name));
      }
    }
    assertThat(rows.getFirst().<String>getAs("shapes")).endsWith("(3,), (), (), (2, 2)]");
    // A GPU, an executor and a worker: each executor has one worker, on the GPU that it was given.
    assertThat(
            rows.stream()
                .map(row -> row.<String>getAs("place"))
                .filter(place -> place != null)
                .distinct())
        .map(place -> place.split(" ", -1)[0])
        .containsExactlyInAnyOrder("4", "5");
  }

  private void badInputNamesItsColumnAndItsCause() {
    Dataset<Row> data =
        rows(
            100,
            1,
            "array_repeat(1.5f, if(id = 60, 3, 2)) as ragged",
            "cast(x'ff' as string) as text",
            "map(1, 2) as pairs");
    fails(method("strict").input("id").output("y", LongType), data, "[id]", "77 is unlucky");
    fails(
        method("echo").input("id").input("ragged").output("id2", LongType).batchRows(60),
        data,
        "'ragged'",
        "3 elements");
    fails(
        method("echo").input("id").input("text").output("id2", LongType), data, "'text'", "UTF-8");
    fails(method("echo").input("id").output("id2", IntegerType), data, "'id2'", "int64");
    fails(method("echo").input("id").output("other", LongType), data, "'other'", "id2");
    fails(method("echo").input("pairs").output("y", LongType), data, "'pairs'", "map<");
    fails(method("echo").input("missing").output("y", LongType), data, "'missing'");
    fails(
        SparkMethod.of("echo", "no-such-program").input("id").output("y", LongType),
        data,
        "no-such-program",
        "127");
  }

  private static void fails(SparkMethod method, Dataset<Row> data, String... words) {
    assertThatThrownBy(() -> method.applyTo(data).collectAsList()).hasMessageContainingAll(words);
  }

  // The larger run's 800 MB would not fit an executor's heap either.
  private void tenTimesTheRowsTakeNoMoreMemory() {
    long[] kib =
        IntStream.of(20_000, 200_000)
            .mapToObj(count -> rows(count, 2, "array_repeat(cast(id as float), 1024) as features"))
            .map(method("memory").input("features").output("kib", LongType)::applyTo)
            .mapToLong(sizes -> sizes.agg(max("kib")).first().getLong(0))
            .toArray();
    System.out.println("KiB for 20,000 and 200,000 rows: " + kib[0] + ", " + kib[1]);
    assertThat(kib[1]).isLessThan(kib[0] + 16 * 1024);
  }

  private void aMillionRowsSurviveAKilledWorkerAndAKilledExecutor() throws IOException {
    String features =
        IntStream.rangeClosed(1, 8)
            .mapToObj(k -> "cast(id * " + k + " % 1009 / 1024 as float)")
            .collect(Collectors.joining(", ", "array(", ") as features"));
    Dataset<Row> scored =
        method("score")
            .input("id")
            .input("features")
            .output("scores", createArrayType(FloatType))
            .output("seen", LongType)
            .applyTo(rows(1_000_000, 8, features));
    FloatBuffer expected =
        ByteBuffer.wrap(Files.readAllBytes(stage.resolve("expected")))
            .order(ByteOrder.LITTLE_ENDIAN)
            .asFloatBuffer();
    long next = 0;
    for (Row row : scored.selectExpr("id", "seen", "scores[0]", "scores[1]").collectAsList()) {
      if (row.getLong(0) != next
          || row.getLong(1) != next
          || !(Math.abs(row.getFloat(2) - expected.get()) < 1e-5)
          || !(Math.abs(row.getFloat(3) - expected.get()) < 1e-5)) {
        throw new AssertionError("row " + next + " is " + row);
      }
      next++;
    }
    assertThat(next).isEqualTo(1_000_000);
  }
}
