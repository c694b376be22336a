package io.hurray4j.transport.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.internal.netty.SpareBuffer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import org.junit.jupiter.api.Test;

class SpareBufferTest {
  private final ByteBufAllocator allocator = UnpooledByteBufAllocator.DEFAULT;
  private final SpareBuffer spare = new SpareBuffer();

  @Test
  void aBufferComesBackEmptyOnlyOnceItsUserHasReleasedIt() {
    ByteBuf held = spare.take(allocator).writeInt(7);
    ByteBuf other = spare.take(allocator).writeInt(8);
    assertThat(held.readInt()).isEqualTo(7);
    assertThat(held.release()).as("it is no longer kept").isTrue();
    other.release();

    assertThat(spare.take(allocator)).isSameAs(other).matches(again -> !again.isReadable());
    spare.close();
    assertThat(other.release()).isTrue();
  }

  @Test
  void keepsNothingThatHasGrownOrIsTakenAfterClosing() {
    ByteBuf grown = spare.take(allocator).writeZero(SpareBuffer.BYTES + 1);
    spare.dropIfGrown();
    assertThat(grown.release()).isTrue();
    spare.close();
    assertThat(spare.take(allocator).release()).isTrue();
  }
}
