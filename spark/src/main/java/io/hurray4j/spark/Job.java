package io.hurray4j.spark;

import java.io.Serializable;
import java.util.List;

/** What a task is told of a {@link SparkMethod}. Immutable. */
record Job(
    String method,
    ExecutorPool.Spec pool,
    List<InputColumn> inputs,
    List<OutputColumn> outputs,
    int batchRows)
    implements Serializable {}
