package io.hurray4j.transport.internal;

import static io.hurray4j.transport.internal.Frames.frame;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.descriptor.LayoutTags;
import io.hurray4j.transport.internal.connection.ConnectionHeap;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.FrameDecoder;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FrameDecoderTest {
  private static final byte[] CONVERSATION =
      Frames.join(
          Frames.hello(),
          Frames.put(2, 5),
          Frames.data(2, 0, "010203"),
          frame(0x0A, 7),
          Frames.data(2, 3, "0405"),
          frame(5, 3, "0102"),
          frame(7, 4, new byte[201]),
          frame(7, 10, 200, new byte[200], 16, new byte[15], new byte[] {LayoutTags.COMPOSITE}, 0L),
          Frames.data(8, 0, ""),
          frame(0x63, 5, "aa"),
          frame(7, 6, -1, "6b"),
          frame(7, 11, 0, 16, new byte[15], new byte[] {LayoutTags.COMPOSITE}, 0L, "00"),
          Frames.envelope(2, 2, 3, 300),
          Frames.end(2),
          frame(8, 2),
          frame(9, 2, 6, 2, "6e6f"),
          frame(0x0B, 7));

  @Test
  void decodesEveryMessageOfAConversation() {
    assertThat(decode(CONVERSATION.length))
        .containsExactly(
            "Hello[streamId=9, fromClient=true, version=1, maxMessageBytes=1048576, capabilities=0,"
                + " layouts=[1, 240], devices=[0], memoryClasses=[]]",
            "put 2 k uint8 [5] row_major 5",
            "data 2 at 0: 010203",
            "Ping[streamId=7]",
            "data 2 at 3: 0405",
            "3 MESSAGE_MALFORMED",
            "4 MESSAGE_TOO_LARGE",
            "10 MESSAGE_TOO_LARGE",
            "SkippedHead[streamId=10]",
            "data 8 at 0: ",
            "5 UNKNOWN_MESSAGE_TYPE",
            "6 MESSAGE_MALFORMED",
            "11 MESSAGE_MALFORMED",
            "SkippedHead[streamId=11]",
            "envelope 2 LOCATE 300",
            "DataEnd[streamId=2]",
            "PutAck[streamId=2]",
            "Failure[streamId=2, code=6, text=no]",
            "Pong[streamId=7]");
  }

  @Test
  void givesTheSameMessagesSplitAtEveryByte() {
    List<String> whole = decode(CONVERSATION.length);
    for (int cut = 1; cut < CONVERSATION.length; cut++) {
      assertThat(decode(cut, CONVERSATION.length)).as("cut at %d", cut).isEqualTo(whole);
    }
    assertThat(decode(IntStream.rangeClosed(1, CONVERSATION.length).toArray())).isEqualTo(whole);
  }

  /** Decodes the conversation in reads that end at {@code ends}, joining the pieces of a frame. */
  private static List<String> decode(int... ends) {
    List<String> messages = new ArrayList<>();
    long[] next = {-1};
    FrameDecoder decoder =
        new FrameDecoder(
            200,
            new ConnectionHeap(),
            message -> {
              if (message instanceof Message.Data(int stream, long offset, ByteBuf bytes)) {
                String before =
                    offset == next[0]
                        ? messages.removeLast()
                        : "data " + stream + " at " + offset + ": ";
                messages.add(before + ByteBufUtil.hexDump(bytes));
                next[0] = offset + bytes.readableBytes();
              } else {
                messages.add(describe(message));
                next[0] = -1;
              }
            });
    int start = 0;
    for (int end : ends) {
      decoder.decode(Unpooled.wrappedBuffer(CONVERSATION, start, end - start));
      start = end;
    }
    assertThat(decoder.unfinished()).isNull();
    return messages;
  }

  private static String describe(Message message) {
    return switch (message) {
      case Message.Put(int stream, byte[] key, byte[] descriptor, long total) ->
          "put %d %s %s %d"
              .formatted(
                  stream, new String(key, UTF_8), TensorDescriptor.decode(descriptor, 0), total);
      case Message.Enveloped(int stream, Envelope envelope) ->
          "envelope " + stream + " " + envelope.getKind() + " " + envelope.getLeaseId();
      case Message.Refused(int stream, int ignored, Refusal refusal) ->
          stream + " " + refusal.rule();
      default -> message.toString();
    };
  }
}
