package io.hurray4j.fuzz.recipe;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hurray4j.fuzz.naive.Frame;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.protobuf.ByteString;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.LongStream;

/** Writes one side of a connection: transfers on a few streams, interleaved, and other messages. */
public final class ConversationRecipe {
  private static final int MOST_TRANSFERS = 4;
  // The stream of a client's first operation, which follows two fetches and a put.
  private static final int FIRST_OPERATION = 5;
  private static final List<String> KEYS = List.of("a", "b", "", "\n\u00e9");
  private static final List<Envelope.Kind> OPERATIONS =
      List.of(
          Envelope.Kind.CALL,
          Envelope.Kind.CALL,
          Envelope.Kind.PUT_ALL,
          Envelope.Kind.FETCH_ALL,
          Envelope.Kind.LIST,
          Envelope.Kind.DELETE,
          Envelope.Kind.WAIT,
          Envelope.Kind.REPLACE_ALL,
          Envelope.Kind.FETCH_NEWER,
          Envelope.Kind.LIST_HOLDERS);
  // The field numbers of envelope.proto.
  private static final long[] NUMBER_FIELDS = {
    1, 3, 4, 5, 9, 10, 13, 15, 17, 30, 32, 33, 50, 51, 60, 62, 70
  };
  private static final long[] SIZED_FIELDS = {2, 7, 12, 14, 16, 18, 31, 52, 61, 63};

  private final Recipe recipe;
  private final boolean asServer;
  private final boolean lends;
  private long leases;

  private ConversationRecipe(Recipe recipe, boolean asServer, boolean lends) {
    this.recipe = recipe;
    this.asServer = asServer;
    this.lends = lends;
  }

  /** Returns all that a client, or less often a server, sends on a socket. */
  public static byte[] write(Recipe recipe) {
    boolean asServer = recipe.oneIn(4);
    return hello(asServer, recipe.oneIn(8) ? recipe.pick(128, 127, -1) : 1 << 20)
        .add(new ConversationRecipe(recipe, asServer, false).transfers())
        .damaged(recipe);
  }

  /** Returns what a client with shared memory sends after its {@link #attachment}. */
  public static byte[] writeLending(Recipe recipe) {
    return new ConversationRecipe(recipe, false, true).transfers().damaged(recipe);
  }

  /** Returns a client's plainest hello. */
  public static byte[] greeting() {
    return hello(false, 1 << 20).toArray();
  }

  /** Returns the envelope that attaches a side channel. */
  public static byte[] attachment() {
    return envelope(
            1,
            Envelope.newBuilder()
                .setKind(Envelope.Kind.ATTACH)
                .setToken(ByteString.copyFrom(new byte[16])))
        .toArray();
  }

  /** Returns one message that has no place in a tensor. */
  public static byte[] stray(Recipe recipe, long stream) {
    return new ConversationRecipe(recipe, false, true).other(stream).toArray();
  }

  /**
   * Returns one field of an envelope. Added at an envelope's end, it replaces the earlier value.
   */
  public static byte[] envelopeField(Recipe recipe) {
    boolean isSized = recipe.oneIn(4);
    long number = isSized ? recipe.pick(SIZED_FIELDS) : recipe.pick(NUMBER_FIELDS);
    Draft out = varint(new Draft(), number << 3 | (isSized ? 2 : 0));
    if (!isSized) {
      return varint(out, recipe.oneIn(2) ? recipe.edge(recipe.below(4)) : recipe.below(17))
          .toArray();
    }
    int length = (int) recipe.pick(0, 1, 16, 1025);
    return varint(out, length).zeros(length).toArray();
  }

  private static Draft varint(Draft out, long value) {
    return value >>> 7 == 0 ? out.field(1, value) : varint(out.field(1, value | 0x80), value >>> 7);
  }

  private static Draft hello(boolean asServer, long mostBytes) {
    Draft fields = new Draft().fields(4, 1, mostBytes).field(8, 0).fields(2, 0, 0, 0);
    return frame(asServer ? Frame.SERVER_HELLO : Frame.CLIENT_HELLO, 1, fields);
  }

  private static Draft frame(long type, long stream, Draft payload) {
    return new Draft().fields(4, type, stream).sized(4, payload);
  }

  private static Draft envelope(long stream, Envelope.Builder envelope) {
    return frame(Frame.ENVELOPE, stream, new Draft().bytes(envelope.build().toByteArray()));
  }

  private Draft transfers() {
    List<Queue<Draft>> streams = new ArrayList<>();
    for (int left = 1 + recipe.below(MOST_TRANSFERS); left > 0; left--) {
      long stream = recipe.oneIn(8) ? recipe.below(4) : streams.size() + 2;
      Queue<Draft> frames = new ArrayDeque<>();
      if (recipe.oneIn(3)) {
        frames.add(other(stream));
      } else if (recipe.oneIn(3)) {
        addOperation(
            asServer ? FIRST_OPERATION + recipe.pick(0, 0, 0, 1, 2, 3, 4) : stream, frames);
      } else {
        SequenceRecipe.tensors(recipe).forEach(each -> addTensor(each, asServer, stream, frames));
      }
      streams.add(frames);
    }
    Draft out = new Draft();
    for (streams.removeIf(Queue::isEmpty); !streams.isEmpty(); streams.removeIf(Queue::isEmpty)) {
      Draft frame = recipe.pick(streams).remove();
      for (long times = recipe.oneIn(32) ? recipe.pick(0, 2) : 1; times > 0; times--) {
        out.add(frame);
      }
    }
    return out;
  }

  /** Adds an operation, or as a server a result, and its named tensors. */
  private void addOperation(long stream, Queue<Draft> frames) {
    Envelope.Kind kind = asServer ? Envelope.Kind.RESULT : recipe.pick(OPERATIONS);
    int count = (int) recipe.pick(1, 0, 0, 2);
    Envelope.Builder header =
        Envelope.newBuilder()
            .setKind(kind)
            .setName(kind == Envelope.Kind.CALL && !recipe.oneIn(8) ? "echo" : recipe.pick(KEYS))
            .setCount(recipe.mostly(count))
            .setVersion(
                kind == Envelope.Kind.FETCH_NEWER ? recipe.pick(0, 1, Long.MAX_VALUE, -1) : 0)
            .setDeviceTag((int) recipe.mostly(0));
    for (long left = recipe.pick(0, 0, 1, 2); left > 0; left--) {
      header.addMetadataBuilder().setKey(recipe.pick(KEYS));
    }
    if (recipe.oneIn(4)) {
      header.setAfter(recipe.pick(KEYS)).getListingBuilder().setMore(recipe.oneIn(2));
      if (recipe.oneIn(2)) {
        header
            .getListingBuilder()
            .addEntriesBuilder()
            .setTensorDescriptor(ByteString.copyFrom(DescriptorRecipe.write(recipe)));
      }
    }
    header.setWantsFailures(recipe.oneIn(3)).setWantsTiming(recipe.oneIn(3));
    if (recipe.oneIn(8)) {
      header
          .setKind(Envelope.Kind.FAILURE)
          .getFailureBuilder()
          .setNumber((int) recipe.pick(0xF0, 0xF8, 0xFA, 2, 6, -1))
          .setRule(recipe.pick(List.of("DEADLINE_EXCEEDED", "UNKNOWN_TENSOR", "LATER_RULE", "")))
          .setBusy(recipe.oneIn(2));
    }
    header.setWantsInline(recipe.oneIn(2));
    if (recipe.oneIn(asServer || kind == Envelope.Kind.CALL ? 2 : 16)) {
      frames.add(inline(stream, header, count));
      return;
    }
    frames.add(envelope(stream, header));
    for (int i = 0; i < count; i++) {
      Envelope.Builder name = Envelope.newBuilder().setKind(Envelope.Kind.NAME);
      frames.add(envelope(stream, name.setName(recipe.pick(KEYS))));
      SequenceRecipe.tensors(recipe).forEach(each -> addTensor(each, true, stream, frames));
    }
  }

  /** Writes an operation as one message, even with tensors that do not belong in one. */
  private Draft inline(long stream, Envelope.Builder header, int count) {
    Draft table = new Draft();
    Draft buffers = new Draft();
    for (int i = 0; i < count; i++) {
      for (SequenceRecipe.Tensor tensor :
          SequenceRecipe.tensors(recipe).stream().limit(1).toList()) {
        int start = buffers.size();
        tensor.buffers().forEach(buffers::add);
        table.add(key()).sized(4, tensor.descriptor()).field(4, buffers.size() - start);
        buffers.alignTo(64);
      }
    }
    Draft envelope = new Draft().bytes(header.build().toByteArray());
    return frame(Frame.INLINE, stream, new Draft().sized(4, envelope).sized(4, table).add(buffers));
  }

  private void addTensor(
      SequenceRecipe.Tensor tensor, boolean isKeyless, long stream, Queue<Draft> frames) {
    int total = tensor.buffers().stream().mapToInt(Draft::size).sum();
    frames.add(
        isKeyless
            ? frame(
                Frame.DESCRIPTOR,
                stream,
                new Draft().add(tensor.descriptor()).field(8, total).fields(4, 0, 1))
            : frame(Frame.PUT, stream, key().sized(4, tensor.descriptor()).field(8, total)));
    long offset = 0;
    boolean located = lends && !recipe.oneIn(8);
    for (Draft buffer : tensor.buffers()) {
      if (buffer.size() > 0) {
        frames.add(
            located
                ? envelope(stream, locate())
                : frame(Frame.DATA, stream, new Draft().field(8, offset).add(buffer)));
      }
      offset += buffer.size();
    }
    frames.add(frame(Frame.END, stream, new Draft()));
  }

  private Envelope.Builder locate() {
    return Envelope.newBuilder()
        .setKind(Envelope.Kind.LOCATE)
        .setLeaseId(recipe.mostly(++leases))
        .setSegmentId(recipe.oneIn(8) ? recipe.below(6) : 1 + recipe.below(2))
        .setOffset(
            recipe.oneIn(4) ? recipe.mostly(recipe.pick(4096, 8192, 64, 8128, 16384, -4096)) : 0)
        .setDedicated(recipe.oneIn(16));
  }

  private Draft other(long stream) {
    return switch (recipe.below(lends ? 9 : 5)) {
      case 0 -> frame(Frame.PING, stream, new Draft());
      case 1, 2 ->
          frame(
              Frame.REQUEST,
              stream,
              key().field(2, 1).fields(1, 1, 0).fields(4, recipe.pick(64, 4096, 65536), 0));
      case 3 -> frame(Frame.ERROR, stream, new Draft().field(4, 6).add(key()));
      case 4 -> frame(recipe.below(15), stream, noise());
      case 5 ->
          envelope(
              stream,
              Envelope.newBuilder().setKind(Envelope.Kind.RETIRE).setSegmentId(recipe.below(5)));
      case 6, 7 ->
          envelope(
              stream,
              Envelope.newBuilder()
                  .setKind(Envelope.Kind.RELEASE)
                  .setLeaseId(recipe.mostly(1))
                  .setMoreLeases(recipe.oneIn(4) ? recipe.edge(0) : 0));
      default -> frame(Frame.ENVELOPE, stream, noise());
    };
  }

  private Draft key() {
    return new Draft().sized(4, new Draft().bytes(recipe.pick(KEYS).getBytes(UTF_8)));
  }

  private Draft noise() {
    return new Draft()
        .fields(1, LongStream.range(0, recipe.below(24)).map(ignored -> recipe.bytes(1)).toArray());
  }
}
