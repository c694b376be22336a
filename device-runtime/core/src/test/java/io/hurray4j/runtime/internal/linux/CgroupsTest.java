package io.hurray4j.runtime.internal.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupsTest {
  @TempDir Path root;

  private void write(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text + "\n");
  }

  private long limit() {
    return Cgroups.memoryLimitBytes(root.resolve("self"), root.resolve("fs"));
  }

  @Test
  void takesTheLeastLimitOfTheGroupAndThoseAboveIt() throws IOException {
    write("self", "0::/slurm/job:7/step");
    write("fs/slurm/memory.max", "9000");
    write("fs/slurm/job:7/memory.max", "4096");
    write("fs/slurm/job:7/step/memory.max", "max");
    write("fs/slurm/other/memory.max", "1");
    assertThat(limit()).isEqualTo(4096);
  }

  @Test
  void readsTheFirstVersionAndAContainerThatSeesOnlyItsOwnGroup() throws IOException {
    write("self", "5:cpu,cpuacct:/a\n4:memory:/docker/1\n0::/");
    write("fs/memory/memory.limit_in_bytes", "8192");
    assertThat(limit()).isEqualTo(8192);
    write("fs/memory/memory.limit_in_bytes", "9223372036854771712");
    assertThat(limit()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void findsNoLimitWhereThereAreNoGroups() {
    assertThat(limit()).isEqualTo(Long.MAX_VALUE);
  }
}
