package io.hurray4j.spark;

import static org.apache.spark.sql.types.DataTypes.LongType;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.apache.spark.sql.SparkSession;

/** The job that {@link ClusterTest} runs in local mode, with the worker in {@code --files}. */
public final class LocalJob {
  private LocalJob() {}

  public static void main(String[] python) throws IOException {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      SparkMethod negate =
          SparkMethod.of("negate", python[0], "-B", "talker.py").input("id").output("y", LongType);
      assertThat(negate.applyTo(spark.range(3).toDF()).collectAsList())
          .map(row -> row.getLong(1))
          .containsExactly(0L, -1L, -2L);
    }
  }
}
