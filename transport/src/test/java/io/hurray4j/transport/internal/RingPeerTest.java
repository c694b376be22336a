package io.hurray4j.transport.internal;

import static io.hurray4j.transport.Fixture.await;
import static io.hurray4j.transport.internal.Frames.data;
import static io.hurray4j.transport.internal.Frames.end;
import static io.hurray4j.transport.internal.Frames.frame;
import static io.hurray4j.transport.internal.Frames.join;
import static io.hurray4j.transport.internal.Frames.put;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.Fixture;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.internal.connection.ProcessBudget;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.unix.UnixSideChannel;
import io.hurray4j.transport.internal.unix.UnixUser;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A client written from spec/ring.md, honest or not, against a real server. */
@EnabledOnOs(OS.LINUX)
class RingPeerTest {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, LITTLE_ENDIAN);
  private static final long OPEN = 1L << 32;
  private static final int TO_SERVER = 128;
  private static final int TO_CLIENT = 32_896 + 128;
  private static final byte[] PING = frame(0x0A, 1);

  @RegisterExtension final Fixture fixture = new Fixture();
  private TensorServer server;
  private RawPeer peer;
  private ByteBuffer rings;
  private long socketBytes;

  @BeforeEach
  void listen(@TempDir Path directory) throws IOException {
    server = fixture.listen(Fixture.socketIn(directory), fixture.serverOptions);
  }

  /** Asks for rings, maps them if the server has any, and returns whether it has. */
  private boolean attach() throws IOException {
    peer = fixture.closeLater(RawPeer.connect(server.address()).greet());
    socketBytes = Frames.hello().length;
    byte[] token = Fixture.random(16);
    String path = ((Address.Unix) server.address()).path();
    SideChannel side = UnixSideChannel.connect(path, UnixUser.self(), token);
    fixture.closeLater(side::close);
    send(frame(0xF0, 1, "0801 1210", token, "c00201"));
    ByteBuffer answer = peer.expect(0xF0, 1);
    if (!answer.position(answer.limit() - 2).equals(ByteBuffer.wrap(join("0201")))) {
      assertThat(side.receive()).isNull();
      return false;
    }
    int descriptor = side.receive().descriptor();
    MemorySegment memory = Mappings.mapShared(descriptor, 2 * 32_896, true);
    Libc.close(descriptor);
    fixture.closeLater(() -> Mappings.unmap(memory));
    rings = memory.asByteBuffer().order(LITTLE_ENDIAN);
    return true;
  }

  private void send(byte[]... frames) throws IOException {
    peer.send(frames);
    socketBytes += join((Object[]) frames).length;
  }

  /** Pings until the server polls, and publishes the first record, so many bytes from now. */
  private void publish(byte[] bytes, int length, int socketBytesAhead) throws IOException {
    rings.put(TO_SERVER + 8, bytes).putLong(TO_SERVER + 8 + ((bytes.length + 7) & -8), OPEN);
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
    boolean published = false;
    while (!published) {
      assertThat(System.nanoTime()).as("the time waited").isLessThan(deadline);
      send(PING);
      peer.expect(0x0B, 1);
      long slot = (socketBytes + socketBytesAhead) << 32 | Integer.toUnsignedLong(length);
      published = WORD.compareAndSet(rings, TO_SERVER, OPEN, slot);
    }
  }

  @Test
  void aServerAnswersThroughAnOpenRingAndOtherwiseThroughTheSocket() throws Exception {
    attach();
    WORD.setVolatile(rings, TO_CLIENT, OPEN);
    send(PING);
    await(() -> (long) WORD.getVolatile(rings, TO_CLIENT) != OPEN);
    assertThat(rings.getInt(TO_CLIENT)).isEqualTo(12);
    assertThat(rings.slice(TO_CLIENT + 8, 12)).isEqualTo(ByteBuffer.wrap(frame(0x0B, 1)));

    assertThat(WORD.compareAndSet(rings, TO_CLIENT + 24, OPEN, 0L)).isTrue();
    send(frame(0x0A, 5));
    peer.expect(0x0B, 5);
  }

  @Test
  void aRecordTakesItsPlaceAmongTheBytesOfTheSocket() throws Exception {
    attach();
    byte[] middle = data(3, 0, "0102");
    publish(middle, middle.length, put(3, 3).length);
    send(put(3, 3), data(3, 2, "03"), end(3));
    peer.expect(8, 3);
    assertThat(Fixture.contents(fixture.take().tensor().bytes(0))).containsExactly(1, 2, 3);
  }

  @Test
  void whatAPeerWroteBeforeItWentIsRead() throws Exception {
    attach();
    byte[] rest = join(data(3, 0, "07"), end(3));
    publish(rest, rest.length, put(3, 1).length);
    send(put(3, 1));
    peer.close();
    assertThat(Fixture.contents(fixture.take().tensor().bytes(0))).containsExactly(7);
  }

  @Test
  void aPeerThatGoesInsideAMessageLeavesNothing() throws Exception {
    attach();
    byte[] cut = Arrays.copyOf(join(put(3, 2), data(3, 0, "0102")), put(3, 2).length + 21);
    publish(cut, cut.length, 0);
    peer.close();
    await(() -> server.counters().connections() == 0);
    assertThat(fixture.inbox).isEmpty();
    assertThat(ProcessBudget.RINGS.used()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0, a record has 0 bytes",
    "8193, 0, a record has 8193 bytes",
    "-1, 0, a record has 4294967295 bytes",
    "12, -1, have been read already"
  })
  void aScribbleEndsThatConnectionAlone(int length, int ahead, String why) throws Exception {
    TensorClient other = fixture.connect(server);
    attach();
    publish(PING, length, ahead);
    assertThat(peer.expectError(1, 6, Rule.MESSAGE_MALFORMED))
        .contains("at position 0 of the shared ring", why);
    peer.expectClosed();
    other.ping().join();
  }

  @Test
  void aServerWithNoRoomForRingsUsesTheSocket() throws Exception {
    ProcessBudget.RINGS.add(ProcessBudget.RINGS.limit());
    try {
      assertThat(attach()).isFalse();
      fixture.connect(server).ping().join();
    } finally {
      ProcessBudget.RINGS.add(-ProcessBudget.RINGS.limit());
    }
  }

  @Test
  void aClientWithNoRoomForRingsUsesTheSocket() throws Exception {
    long allButOne = ProcessBudget.RINGS.limit() - Mappings.wholePages(2 * 32_896);
    ProcessBudget.RINGS.add(allButOne);
    try {
      TensorClient client = fixture.connect(server);
      assertThat(ProcessBudget.RINGS.isSpent()).isTrue();
      for (int i = 0; i < 1000; i++) {
        client.ping().join();
      }
    } finally {
      ProcessBudget.RINGS.add(-allButOne);
    }
  }
}
