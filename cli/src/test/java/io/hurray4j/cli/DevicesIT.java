package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.contract.BackendContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands on real back ends: PoCL, and JCuda on the stand-in for its driver. */
@EnabledOnOs(OS.LINUX)
class DevicesIT {
  private static final Path STAND_IN = Run.ROOT.resolve("device-runtime/cuda/target/stand-in");

  @TempDir Path directory;
  private Path file;
  private String sha256;

  @BeforeEach
  void writeAFileOfMoreThanOneChunk() throws Exception {
    byte[] bytes = new byte[(8 << 20) + 77];
    new Random(1).nextBytes(bytes);
    file = Files.write(directory.resolve("data"), bytes);
    sha256 = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
  }

  private static void require(boolean present, String why) {
    assumeTrue(present || System.getProperty("ci") != null, why);
  }

  private static boolean isAvailable(String device) throws IOException {
    return Run.of("devices", "--json").lines().stream()
        .anyMatch(
            line ->
                line.get("device").asText().equals(device) && line.get("available").asBoolean());
  }

  static ProcessBuilder onStandIn(Object... args) {
    require(
        Files.exists(STAND_IN.resolve("libcuda.so.1")),
        "the stand-in for libcuda needs a C compiler");
    ProcessBuilder builder = Run.launcher("256m", args);
    builder.environment().put("LD_LIBRARY_PATH", STAND_IN.toString());
    return builder;
  }

  private void assertDelivered(JsonNode sent, DeviceTag device, String memoryClass, String path)
      throws IOException {
    BufferHandle handle =
        BufferHandle.decode(HexFormat.of().parseHex(sent.findValue("handle").asText()), 0);
    assertThat(handle)
        .hasToString(
            Files.size(file)
                + " bytes, aligned to 4096, "
                + device
                + ", producer_synced, "
                + memoryClass);
    assertThat(sent.findValuesAsText("sha256")).containsExactly(sha256);
    assertThat(sent.get("path").asText()).isEqualTo(path);
  }

  @ParameterizedTest
  @ValueSource(strings = {"standard", "host_pinned", "unified"})
  void sendDeliversIntoOpenClMemoryAndSaysThatItWasStaged(String memoryClass) throws IOException {
    require(isAvailable("opencl"), "there is no OpenCL driver");
    JsonNode sent =
        Run.of("send", file, "--raw", "--device", "opencl", "--class", memoryClass, "--json")
            .json();
    assertDelivered(sent, DeviceTag.OPENCL, memoryClass, "socket");
    assertThat(sent.get("copy_reason").asText()).contains("OpenCL cannot share memory");
  }

  @Test
  void theCpusUnifiedClassIsAnotherDevicesMemory() throws IOException {
    require(isAvailable("opencl"), "there is no OpenCL driver");
    assertDelivered(
        Run.of("send", file, "--raw", "--class", "unified", "--json").json(),
        DeviceTag.CPU,
        "unified",
        "socket");
  }

  @ParameterizedTest
  @CsvSource({"standard, cuda-ipc", "peer, cuda-ipc", "host_pinned, socket", "unified, socket"})
  void sendDeliversIntoCudaMemory(String memoryClass, String path) throws Exception {
    assertDelivered(
        Run.toEnd(
                onStandIn(
                    "send", file, "--raw", "--device", "cuda", "--class", memoryClass, "--json"))
            .json(),
        DeviceTag.CUDA,
        memoryClass,
        path);
  }

  @Test
  void aServerKeepsACudaTensorAfterItsSenderHasGone() throws Exception {
    Path out = directory.resolve("out");
    try (Served server =
        Served.start(
            onStandIn("serve", "--device", "cuda", "--listen", "unix:" + directory.resolve("s")))) {
      JsonNode sent =
          Run.toEnd(
                  onStandIn(
                      "send",
                      file,
                      "--raw",
                      "--device",
                      "cuda",
                      "--to",
                      server.address(),
                      "--json"))
              .json();
      assertThat(sent.get("path").asText()).isEqualTo("cuda-ipc");
      Run.of("fetch", "data", "--raw", "--from", server.address(), "--out", out, "--json").json();
      assertThat(Files.mismatch(out, file)).isEqualTo(-1);
    }
  }

  @Test
  void withNoDriverCudaIsOneLine() throws IOException {
    assumeFalse(isAvailable("cuda"), "this machine has a GPU");
    for (Run run :
        List.of(
            Run.of("send", file, "--raw", "--device", "cuda"),
            Run.of("selftest", "--device", "cuda"))) {
      run.assertFailed(1, "no NVIDIA driver");
      assertThat(run.err()).hasLineCount(1);
    }
  }

  @Test
  void selftestRunsTheContract() throws IOException {
    JsonNode result = Run.of("selftest", "--device", "cpu", "--json").json();
    assertThat(result.get("passed").asInt())
        .isEqualTo(BackendContract.checks(Device.first(DeviceTag.CPU)).size());
    assertThat(result.get("failed").asInt()).isZero();
  }

  @Test
  void selftestRunsOneClassAndFailsIfItIsNotServed() throws IOException {
    JsonNode result = Run.of("selftest", "--device", "cpu", "--class", "standard", "--json").json();

    assertThat(result.get("passed").asInt())
        .isEqualTo(BackendContract.checks(Device.first(DeviceTag.CPU), MemoryClass.STANDARD).size())
        .isLessThan(BackendContract.checks(Device.first(DeviceTag.CPU)).size());
    Run.of("selftest", "--device", "cpu", "--class", "peer").assertFailed(1, "serves class peer");
  }

  @Test
  void selftestFailsWhereTheDriverDoes() throws Exception {
    ProcessBuilder selftest = onStandIn("selftest", "--device", "cuda", "--json");
    selftest
        .environment()
        .putAll(Map.of("CUDA_VISIBLE_DEVICES", "0", "CUDA_STAND_IN_FAIL", "cuMemAlloc:2"));
    Run run = Run.toEnd(selftest);
    assertThat(run.exitCode()).isEqualTo(1);
    assertThat(run.lines().getFirst().findValue("message").asText()).contains("cuMemAlloc");
  }
}
