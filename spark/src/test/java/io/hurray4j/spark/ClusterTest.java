package io.hurray4j.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Submits jobs in local mode, and to a standalone cluster of two executors on loopback. */
@EnabledIfSystemProperty(named = "sparks", matches = ".+", disabledReason = "spark/test runs it")
class ClusterTest {
  private static final Path ROOT = Path.of(System.getProperty("project.root"));
  private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
  private static final List<String> CLUSTER_SETTINGS =
      List.of(
          "spark.log.level=WARN",
          "spark.executor.cores=1",
          "spark.executor.memory=500m",
          "spark.executor.resource.gpu.amount=1",
          "spark.task.resource.gpu.amount=1",
          "spark.task.maxFailures=2",
          "spark.cores.max=2",
          "spark.scheduler.minRegisteredResourcesRatio=1",
          "spark.scheduler.maxRegisteredResourcesWaitingTime=300s",
          "spark.executor.extraJavaOptions=--enable-native-access=ALL-UNNAMED " + QUICK_JVM);

  @TempDir Path stage;
  private final List<Process> started = new ArrayList<>();
  private Map<String, String> environment;

  /** Returns pairs of the homes of a Spark and a JDK. */
  static Stream<Object[]> sparks() {
    return Stream.of(System.getProperty("sparks").split(","))
        .map(pair -> pair.split(File.pathSeparator));
  }

  private void use(Path spark, Path jdk) {
    environment =
        Map.of(
            "SPARK_HOME",
            spark.toString(),
            "JAVA_HOME",
            jdk.toString(),
            "SPARK_SCALA_VERSION",
            "2.13",
            "SPARK_LOCAL_IP",
            "127.0.0.1",
            "SPARK_LOCAL_DIRS",
            stage.toString(),
            "PYTHONPATH",
            ROOT + "/python/src");
  }

  @ParameterizedTest
  @MethodSource("sparks")
  void inLocalModeAWorkerIsFoundInTheFilesAndIsHeardInTheLog(Path spark, Path jdk)
      throws Exception {
    use(spark, jdk);
    Process driver =
        submit(
            List.of(),
            "--master",
            "local[1]",
            "--files",
            ROOT + "/spark/src/test/python/talker.py",
            "--class",
            LocalJob.class.getName(),
            "spark-internal",
            System.getProperty("python"));
    assertThat(driver.waitFor()).as(() -> log("driver")).isZero();
    assertThat(log("driver")).containsPattern("INFO .*worker 0 .*: the model is loaded");
  }

  @ParameterizedTest
  @MethodSource("sparks")
  @Timeout(600)
  void runsTheJobAndLeavesNoWorker(Path spark, Path jdk) throws Exception {
    use(spark, jdk);
    String python = System.getProperty("python");
    String model = ROOT + "/spark/src/test/python/model.py";
    Process alone = start("alone", List.of(python, "-B", model, stage + "/expected"));

    int port = freePort();
    String master = "spark://127.0.0.1:" + port;
    Path gpus =
        Files.writeString(
            stage.resolve("gpus.json"),
            "[{\"id\": {\"componentName\": \"spark.worker\", \"resourceName\": \"gpu\"},"
                + " \"addresses\": [\"4\", \"5\"]}]");
    java(
        "master",
        "-Dspark.master.rest.enabled=false org.apache.spark.deploy.master.Master --webui-port 0"
            + " --host 127.0.0.1 --port "
            + port);
    await(() -> log("master").contains("ALIVE"));
    java(
        "node",
        "-Dspark.worker.resource.gpu.amount=2 -Dspark.worker.resourcesFile="
            + gpus
            + " org.apache.spark.deploy.worker.Worker --webui-port 0 --host 127.0.0.1 --cores 2"
            + " --memory 2g --work-dir "
            + stage
            + "/work "
            + master);
    assertThat(alone.waitFor()).as(log("alone")).isZero();

    Process driver =
        submit(
            CLUSTER_SETTINGS,
            "--master",
            master,
            "--class",
            ClusterJob.class.getName(),
            "spark-internal",
            stage.toString(),
            python,
            model);
    assertThat(driver.waitFor()).as(() -> log("driver")).isZero();
    log("driver").lines().filter(line -> line.startsWith("KiB")).forEach(System.out::println);
    assertThat(stage)
        .isDirectoryContaining("glob:**/worker-killed")
        .isDirectoryContaining("glob:**/executor-killed");
    List<String> workers = Files.readAllLines(stage.resolve("workers"));
    assertThat(workers).hasSizeBetween(3, 4);
    await(() -> workers.stream().allMatch(ClusterTest::hasEnded));
  }

  // The class path has Spark's Netty and not ours, as a user's has.
  private Process submit(List<String> settings, String... arguments) throws IOException {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> entry.startsWith(ROOT.toString()) || entry.contains("assertj-core"))
            .collect(Collectors.joining(File.pathSeparator));
    List<String> command =
        java(
            "-Xmx1g -XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/sun.nio.ch=ALL-UNNAMED"
                + " --add-opens=java.base/java.nio=ALL-UNNAMED"
                + " org.apache.spark.deploy.SparkSubmit");
    command.set(command.indexOf("-cp") + 1, environment.get("SPARK_HOME") + "/jars/*:" + classPath);
    Stream<String> common =
        Stream.of(
            "spark.ui.enabled=false",
            "spark.driver.host=127.0.0.1",
            "spark.sql.warehouse.dir=" + stage,
            "spark.executor.extraClassPath=" + classPath);
    Stream.concat(common, settings.stream())
        .forEach(setting -> command.addAll(List.of("--conf", setting)));
    command.addAll(List.of(arguments));
    return start("driver", command);
  }

  private List<String> java(String words) {
    List<String> command =
        new ArrayList<>(
            List.of(
                environment.get("JAVA_HOME") + "/bin/java",
                "-cp",
                environment.get("SPARK_HOME") + "/jars/*"));
    command.addAll(List.of((QUICK_JVM + " " + words).split(" ")));
    return command;
  }

  private void java(String name, String words) throws IOException {
    start(name, java(words));
  }

  private Process start(String name, List<String> command) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(stage.toFile());
    builder.environment().putAll(environment);
    started.add(
        builder
            .redirectErrorStream(true)
            .redirectOutput(stage.resolve(name + ".log").toFile())
            .start());
    return started.getLast();
  }

  private String log(String name) {
    return contentOf(stage.resolve(name + ".log").toFile());
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static boolean hasEnded(String pid) {
    try {
      return Files.readString(Path.of("/proc", pid, "stat")).contains(") Z ");
    } catch (IOException gone) {
      return true;
    }
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    for (int tries = 0; !condition.call(); tries++) {
      assertThat(tries).as("the tenths of a second waited").isLessThan(900);
      Thread.sleep(100);
    }
  }

  @AfterEach
  void endTheCluster() {
    for (Process process : started.reversed()) {
      List<ProcessHandle> family = process.descendants().toList();
      process.destroyForcibly().onExit().join();
      family.stream()
          .filter(child -> child.info().command().orElse("").endsWith("java"))
          .forEach(ProcessHandle::destroyForcibly);
    }
  }
}
