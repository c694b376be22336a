package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.runtime.internal.host.SegmentPool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class MappingLimitTest {
  @Test
  void mappedFilesAreRefusedByNameWhileTheJvmStillHasMappings(@TempDir Path directory)
      throws IOException {
    Path file = Files.write(directory.resolve("f"), new byte[64]);
    List<Bytes> mapped = new ArrayList<>();
    try (Allocator pool = new SegmentPool("test", 1 << 30, 16, null)) {
      assertThatThrownBy(
              () -> {
                while (mapped.size() < 40_000) {
                  mapped.add(Bytes.mapFile(file, 0, 64));
                }
              })
          .isInstanceOf(IOException.class)
          .hasMessageContaining("mappings, which is the limit");
      try (Bytes ordinary = pool.allocate(100)) {
        assertThat(BytesContract.contents(ordinary)).containsOnly(0);
      }
    } finally {
      mapped.forEach(Bytes::close);
    }
    Bytes.mapFile(file, 0, 64).close();
  }
}
