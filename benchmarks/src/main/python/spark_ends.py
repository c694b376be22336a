"""A Spark job that applies a light model to a cached column of 1,024 floats, on all the CPUs.

SIDE says how: through our module, or through PySpark's predict_batch_udf. Given HURRAY4J_LISTEN,
this is our worker instead.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ends
import torch

import hurray4j

ROWS, WIDTH, OUTPUTS = 50_000, 1024, 8
BATCH_ROWS = 1000
ROOT = Path(__file__).parents[4]
MODULES = "codec", "validator", "device-runtime/core", "transport", "workers", "spark"


def load() -> Callable[[torch.Tensor], torch.Tensor]:
    weights = torch.ones(WIDTH, OUTPUTS)
    return lambda rows: rows @ weights


def through_pyspark(data: Any, floats: Any) -> Any:
    from pyspark.ml.functions import predict_batch_udf  # type: ignore

    def make() -> Callable[[Any], Any]:
        model = load()
        return lambda rows: model(torch.from_numpy(rows)).numpy()

    shapes = [[WIDTH]]
    predict = predict_batch_udf(
        make, return_type=floats, batch_size=BATCH_ROWS, input_tensor_shapes=shapes
    )
    return data.withColumn("y", predict("x"))


def through_hurray4j(data: Any, floats: Any) -> Any:
    spark = data.sparkSession
    gateway = spark.sparkContext._gateway
    command = gateway.new_array(gateway.jvm.String, 2)
    command[0], command[1] = sys.executable, __file__
    method = gateway.jvm.io.hurray4j.spark.SparkMethod.of("predict", command).batchRows(BATCH_ROWS)
    method.input("x").output("y", spark._jsparkSession.parseDataType(floats.json()))
    return type(data)(method.applyTo(data._jdf), spark)


def run_jobs(folder: str) -> None:
    from pyspark.sql import SparkSession, types  # type: ignore

    cores = len(os.sched_getaffinity(0))
    jars = [jar for name in MODULES for jar in (ROOT / name / "target").glob("*SNAPSHOT.jar")]
    settings = {
        "spark.master": f"local[{cores}]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.driver.extraClassPath": ":".join(map(str, jars)),
        "spark.driver.extraJavaOptions": "--enable-native-access=ALL-UNNAMED -XX:+UseParallelGC",
        "spark.local.dir": folder,
        "spark.sql.warehouse.dir": folder,
        "spark.sql.execution.arrow.maxRecordsPerBatch": BATCH_ROWS,
        "spark.python.unix.domain.socket.enabled": "true",
        "spark.buffer.size": 1 << 20,
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        column = f"array_repeat(cast(id % 7 as float), {WIDTH}) as x"
        data = spark.range(0, ROWS, 1, cores).selectExpr(column).cache()
        apply = through_hurray4j if os.environ["SIDE"] == "hurray4j" else through_pyspark
        expected = WIDTH * sum(row % 7 for row in range(ROWS))

        def job(size: int, number: int) -> None:
            outputs = apply(data, types.ArrayType(types.FloatType()))
            ends.expect(expected, outputs.selectExpr(f"sum(y[{OUTPUTS - 1}])").first()[0])

        ends.obey({"JOB": job})


if "HURRAY4J_LISTEN" in os.environ:
    model = load()
    hurray4j.serve(methods={"predict": lambda call: {"y": model(call["x"].torch())}})
elif __name__ == "__main__":
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", OMP_NUM_THREADS="1", PYSPARK_PYTHON=sys.executable
    )
    os.environ["PYTHONPATH"] += os.pathsep + str(Path(__file__).parent)
    with tempfile.TemporaryDirectory() as scratch:
        run_jobs(scratch)
