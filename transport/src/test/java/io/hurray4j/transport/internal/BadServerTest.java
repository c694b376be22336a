package io.hurray4j.transport.internal;

import static io.hurray4j.transport.Fixture.contents;
import static io.hurray4j.transport.Fixture.refusal;
import static io.hurray4j.transport.internal.Frames.data;
import static io.hurray4j.transport.internal.Frames.end;
import static io.hurray4j.transport.internal.Frames.frame;
import static io.hurray4j.transport.internal.Frames.join;
import static io.hurray4j.transport.internal.Frames.reply;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.Fixture;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.Transfer;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.EOFException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A client whose server breaks the specification, stops halfway, or says no. */
class BadServerTest {
  private static final byte[] HELLO = frame(2, 1, 1, 4096, 0L, "0100 01", "0100 00");

  @RegisterExtension final Fixture fixture = new Fixture();
  private HurrayHandler handler;
  private EmbeddedChannel channel;

  private void connect() {
    handler = HurrayHandler.client(fixture.clientOptions);
    channel = new EmbeddedChannel(handler);
    fixture.closeLater((AutoCloseable) channel::finishAndReleaseAll);
    answer(HELLO);
  }

  private void answer(Object... frames) {
    channel.runPendingTasks();
    channel.writeInbound(Unpooled.wrappedBuffer(join(frames)));
  }

  static Stream<Arguments> badReplies() {
    byte[] one = Frames.descriptor(1, 64, "00000000");
    return Stream.of(
        arguments(Rule.SHARD_MISMATCH, 8, frame(4, 2, one, 1L, 0, 2)),
        arguments(Rule.SHARD_MISMATCH, 8, frame(4, 2, one, 1L, 1, 1)),
        arguments(Rule.DATA_LENGTH_MISMATCH, 6, frame(4, 2, one, 2L, 0, 1)),
        arguments(Rule.MESSAGE_MALFORMED, 6, frame(4, 2, one, "00", 1L, 0, 1)),
        arguments(Rule.MESSAGE_MALFORMED, 6, frame(4, 2, 1L)),
        arguments(
            Rule.DEVICE_UNAVAILABLE,
            5,
            frame(4, 2, Frames.descriptor(1, 4096, "01000000"), 1L, 0, 1)),
        arguments(Rule.NO_ROOM, 0xF0, reply(2, Long.MIN_VALUE)),
        arguments(Rule.DATA_LENGTH_MISMATCH, 6, join(reply(2, 2), data(2, 0, "01"), end(2))),
        arguments(Rule.UNEXPECTED_MESSAGE, 6, join(reply(2, 1), reply(2, 1))),
        arguments(Rule.UNEXPECTED_MESSAGE, 6, data(2, 0, "01")),
        arguments(Rule.UNEXPECTED_MESSAGE, 6, frame(8, 2)),
        arguments(Rule.UNEXPECTED_MESSAGE, 6, frame(0x0C, 2)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("badReplies")
  void aBadReplyFailsItsFetchAlone(Rule rule, int code, byte[] frames) {
    connect();
    Transfer<ReceivedTensor> bad = handler.fetch(Fetch.of("k"));
    Transfer<ReceivedTensor> good = handler.fetch(Fetch.of("k"));
    answer(frames, data(2, 0, "ee"), end(2), reply(3, 1), data(3, 0, "07"), end(3));
    assertThat(refusal(bad).errorCode()).isEqualTo(code);
    assertThat(handler.counters().refusals()).isEqualTo(Map.of(rule, 1L));
    assertThat(contents(fixture.closeLater(good.join()).tensor().bytes(0))).containsExactly(7);
  }

  @Test
  void aReplyWithLessAlignmentThanWasAskedForIsRefused() {
    connect();
    Transfer<ReceivedTensor> fetch = handler.fetch(Fetch.of("k").withMinAlignment(128));
    answer(reply(2, 1));
    assertThat(refusal(fetch)).hasMessageEndingWith("we asked for cpu, aligned to 128");
  }

  @ParameterizedTest
  @CsvSource({
    "3, LAYOUT_UNAVAILABLE",
    "4, TRANSCODE_LIMIT_EXCEEDED",
    "8, SHARD_MISMATCH",
    "254, error 0xFE"
  })
  void anotherImplementationsErrorIsNamed(int code, String name) {
    connect();
    Transfer<ReceivedTensor> fetch = handler.fetch(Fetch.of("k"));
    answer(frame(9, 2, code, 2, "6e6f"));
    assertThat(refusal(fetch)).hasMessage(name + ": no");
  }

  @Test
  void aLayoutThatTheServerDoesNotListIsNotPut() {
    connect();
    TensorDescriptor columns =
        TensorDescriptor.builder(ElementType.UINT8, Shape.of(2, 2))
            .layout(Layout.COLUMN_MAJOR)
            .build();
    Transfer<Receipt> put =
        handler.put(
            OutgoingTensor.of(
                "k", fixture.closeLater(fixture.clientOptions.runtime().materialize(columns))));
    channel.runPendingTasks();
    assertThat(refusal(put).rule()).contains(Rule.LAYOUT_UNAVAILABLE);
  }

  @Test
  void aReplyCutAtAnyByteSaysWhereAndNeverPassesAsWhole() {
    byte[] whole = join(reply(2, 4), data(2, 0, "01020304"), end(2));
    for (int cut = 1; cut < whole.length; cut++) {
      connect();
      Transfer<ReceivedTensor> fetch = handler.fetch(Fetch.of("k"));
      answer(Arrays.copyOf(whole, cut));
      var unused = channel.close();
      assertThat(fetch.exceptionNow())
          .isInstanceOf(EOFException.class)
          .hasMessageMatching(
              "the connection to embedded closed at byte "
                  + (HELLO.length + cut)
                  + ", (after \\d+ of \\d+ bytes of a message|inside a tensor)");
    }
  }

  @Test
  void aServerThatStopsInsideAMessageIsCutOff() {
    connect();
    CompletableFuture<Duration> ping = handler.ping();
    answer("0b000000 01");
    for (int i = 0; i < 5; i++) {
      channel.advanceTimeBy(15, TimeUnit.SECONDS);
      channel.runPendingTasks();
    }
    assertThat(refusal(ping))
        .hasMessage(
            "CONNECTION_STALLED: nothing came for 60000 ms, after 5 of 12 bytes of a message");
    assertThat(channel.isOpen()).isFalse();
  }
}
