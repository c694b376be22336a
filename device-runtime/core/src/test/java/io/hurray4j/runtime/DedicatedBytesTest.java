package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.runtime.internal.host.DefaultBytes;
import io.hurray4j.runtime.internal.host.Storage;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class DedicatedBytesTest extends BytesContract {
  @Override
  Allocator newAllocator(long limit) {
    return Allocator.shared("test", limit);
  }

  @Test
  void aSegmentCannotBeWrittenResizedOrMappedWritableAgain() throws IOException {
    try (Bytes bytes = of(1, 2, 3)) {
      Storage storage = ((DefaultBytes) bytes).retainStorage();
      int descriptor = storage.sharedRange().segment().descriptor();
      storage.release();
      Path path = Path.of("/proc/self/fd/" + descriptor);
      try (FileChannel file =
          FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
        assertThat(Memfd.sealedSize(descriptor)).isEqualTo(file.size());
        assertThatThrownBy(() -> file.truncate(1)).isInstanceOf(IOException.class);
        assertThatThrownBy(() -> file.write(ByteBuffer.allocate(1), 0))
            .isInstanceOf(IOException.class);
        assertThatThrownBy(() -> file.map(FileChannel.MapMode.READ_WRITE, 0, 1))
            .isInstanceOf(IOException.class);
        assertThat(file.map(FileChannel.MapMode.READ_ONLY, 0, 3).get(2)).isEqualTo((byte) 3);
      }
    }
  }

  @Test
  void theProcessHoldsABoundedNumberOfMappings() throws IOException {
    Memfd.Created file = Memfd.create(4096);
    List<MemorySegment> mappings = new ArrayList<>(List.of(file.memory()));
    try {
      assertThatThrownBy(
              () -> {
                for (int i = 0; i < 40_000; i++) {
                  mappings.add(Mappings.mapShared(file.descriptor(), 1, false));
                }
              })
          .hasMessageContaining("32000 mappings");
      assertThatThrownBy(() -> allocator.allocate(1)).isInstanceOf(NoRoomException.class);
    } finally {
      mappings.forEach(Mappings::unmap);
      Libc.close(file.descriptor());
    }
    allocator.allocate(1).close();
  }
}
