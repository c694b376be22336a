package io.hurray4j.runtime.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.hurray4j.runtime.cuda.standin.Child;
import io.hurray4j.runtime.cuda.standin.StandIn;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(StandIn.class)
class LoadingTest {
  private static final String NATIVES = "libJCudaDriver-12.6.0-linux-x86_64.so";
  private static final String BOTH =
      "[Stand-in GPU A [standard, host_pinned, unified, peer],"
          + " Stand-in GPU B [standard, host_pinned, unified, peer]]";

  @TempDir Path folder;

  /** There is no temporary folder, so an attempt to unpack anything would give another message. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          LD_LIBRARY_PATH=|no NVIDIA driver: libcuda.so.1 cannot be loaded
          CUDA_VISIBLE_DEVICES=|the NVIDIA driver finds no GPU
          CUDA_STAND_IN_VERSION=11080|the NVIDIA driver supports CUDA 11.8, and 12.0 (driver 525) or later is needed
          CUDA_STAND_IN_FAIL=cuInit:803|the NVIDIA driver cannot be used: cuInit failed: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
          """)
  void saysWhatIsMissingAndSaysItAgain(String setting, String message) throws IOException {
    assumeFalse(
        setting.startsWith("LD_") && Files.exists(Path.of("/proc/driver/nvidia")),
        "this machine has NVIDIA's driver");
    Path temporary = Files.createDirectory(folder.resolve("temporary"));
    try (Child child = new Child(setting, "-Djava.io.tmpdir=" + temporary)) {
      assertThat(child.ask("module")).isEqualTo("null");
      Files.delete(temporary);

      assertThat(child.ask("devices")).isEqualTo("DeviceUnavailableException: " + message);
      assertThat(child.ask("devices")).isEqualTo("DeviceUnavailableException: " + message);
    }
  }

  @Test
  void namesTheMissingNativesAgain() throws IOException {
    try (Child child = new Child("--class-path=" + classPath("(?!.*jcuda-natives).*"))) {
      String message = NATIVES + " is missing: add org.jcuda:jcuda-natives";
      assertThat(child.ask("devices")).endsWith(message);
      assertThat(child.ask("devices")).endsWith(message);
    }
  }

  @Test
  void ignoresWhatLiesInTheTemporaryFolderAndLeavesNothingThere() throws IOException {
    Files.writeString(folder.resolve(NATIVES), "half written");
    try (Child child = new Child("-Djava.io.tmpdir=" + folder)) {
      assertThat(child.ask("devices")).isEqualTo(BOTH);
      assertThat(folder.toFile().list()).containsExactly(NATIVES);
    }
  }

  @Test
  void worksOnTheModulePath() throws IOException {
    String modules = classPath(".*(jcuda|jspecify).*|.*/(codec|core|cuda)/target/(?!.*test).*");
    try (Child child =
        new Child(
            "--module-path=" + modules,
            "--add-modules=io.hurray4j.runtime",
            "--enable-native-access=io.hurray4j.runtime.cuda,jcuda")) {
      assertThat(child.ask("module")).isEqualTo("io.hurray4j.runtime.cuda");
      assertThat(child.ask("use " + StandIn.device(0).uuid())).isEqualTo("ok");
      assertThat(child.ask("export")).isEqualTo("ok");
      assertThat(child.ask("fill 0 0102030405060708")).isEqualTo("ok");
    }
  }

  @Test
  void servesOnlyWhatTheDevicesCanDo() throws IOException {
    try (Child child =
        new Child(
            "CUDA_VISIBLE_DEVICES=1,0",
            "CUDA_STAND_IN_PEERS=0",
            "CUDA_STAND_IN_CONCURRENT=0",
            "CUDA_STAND_IN_IPC=0")) {
      assertThat(child.ask("devices"))
          .isEqualTo(
              "[Stand-in GPU B [standard, host_pinned], Stand-in GPU A [standard, host_pinned]]");
      child.ask("use " + StandIn.device(0).uuid());
      assertThat(child.ask("export"))
          .endsWith("cannot export memory of Stand-in GPU A as a file descriptor");
    }
  }

  @Test
  void aLoneDeviceHasNoPeerMemoryAndListingItMakesNoContext() throws IOException {
    try (Child child =
        new Child("CUDA_VISIBLE_DEVICES=1", "CUDA_STAND_IN_FAIL=cuDevicePrimaryCtxRetain:999")) {
      assertThat(child.ask("devices"))
          .isEqualTo("[Stand-in GPU B [standard, host_pinned, unified]]");
    }
  }

  private static String classPath(String pattern) {
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> entry.matches(pattern))
        .collect(Collectors.joining(File.pathSeparator));
  }
}
