package io.hurray4j.fuzz.targets;

import static io.hurray4j.fuzz.targets.Checks.check;
import static io.hurray4j.fuzz.targets.Checks.same;

import io.hurray4j.fuzz.property.BrokenProperty;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.transport.internal.ring.Ring;
import io.hurray4j.transport.internal.ring.RingReader;
import io.hurray4j.transport.internal.ring.RingWriter;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Reads an input as the steps of a ring's writer, its reader and a socket between them, and of a
 * peer that writes anywhere in the ring. The ring's memory has bounds, so an access outside throws.
 */
final class RingTarget {
  private static final int RECORDS = Ring.BYTES - Ring.CAPACITY;
  private static final ThreadLocal<ByteBuffer> MEMORY =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(Ring.BYTES + 8).alignedSlice(8));

  private final Recipe recipe;
  private final ByteBuffer memory = MEMORY.get().slice(0, Ring.BYTES);
  private final RingWriter writer;
  private final RingReader reader;
  private final ByteBuf socket = Unpooled.buffer();
  private final Queue<ByteBuf> pieces = new ArrayDeque<>();

  private long socketBytes;
  private long ringBytes;
  private long written;
  private long read;
  private boolean scribbled;

  private RingTarget(Recipe recipe) {
    memory.put(0, new byte[Ring.BYTES]).order(ByteOrder.LITTLE_ENDIAN);
    this.recipe = recipe;
    this.socketBytes = recipe.pick(0, 70, (1L << 31) - 99, (1L << 32) - 99);
    this.writer = new RingWriter(new Ring(memory));
    this.reader = new RingReader(new Ring(memory), socketBytes);
  }

  static void run(byte[] input) {
    RingTarget target = new RingTarget(new Recipe(input));
    try {
      target.play();
    } catch (Refusal refusal) {
      check(target.scribbled, "an honest writer is never refused", refusal.text());
      check(!target.reader.isDue(), "a ring that was refused is read no more");
    }
  }

  private void play() throws Refusal {
    boolean hasScribbler = recipe.fromEnd().oneIn(2);
    while (recipe.hasMore()) {
      switch (recipe.below(hasScribbler ? 9 : 8)) {
        case 0, 1 -> write(true);
        case 2 -> write(false);
        case 3, 4 -> reader.open();
        case 5 -> readSocket(1 + recipe.below(1 << 14));
        case 6 -> readRing((int) recipe.pick(1, Ring.MAX_RECORD_BYTES, Ring.CAPACITY));
        case 7 -> sleep();
        default -> scribble();
      }
    }
    readSocket(Integer.MAX_VALUE);
    readRing(Ring.CAPACITY);
    check(scribbled || read == written, "all that was written is read", read, written);
  }

  private static byte byteAt(long position) {
    return (byte) ((position * 0x9E3779B97F4A7C15L) >>> 56);
  }

  private void write(boolean triesRing) {
    int length = recipe.oneIn(2) ? 1 + recipe.below(200) : 8100 + recipe.below(100);
    ByteBuf message = Unpooled.buffer(length);
    while (message.writerIndex() < length) {
      message.writeByte(byteAt(written++));
    }
    if (triesRing && writer.offer(message, socketBytes)) {
      ringBytes += Long.BYTES + ((length + 7) & -8);
    } else {
      socketBytes += length;
      socket.writeBytes(message);
    }
  }

  private void readSocket(int mostBytes) throws Refusal {
    int length = Math.min(mostBytes, socket.readableBytes());
    if (length > 0) {
      int fromRing = reader.merge(Unpooled.buffer().writeBytes(socket, length), pieces);
      consume(length + fromRing, length + Ring.CAPACITY);
    }
  }

  private void readRing(int enoughBytes) throws Refusal {
    consume(reader.takeDue(pieces, enoughBytes), enoughBytes);
  }

  private void consume(int counted, int enoughBytes) {
    check(counted <= enoughBytes + Ring.MAX_RECORD_BYTES, "one read is bounded", counted);
    long before = read;
    for (ByteBuf piece = pieces.poll(); piece != null; piece = pieces.poll()) {
      for (; piece.isReadable(); read++) {
        if (piece.readByte() != byteAt(read) && !scribbled) {
          throw new BrokenProperty("bytes come as they were written", "byte " + read);
        }
      }
      piece.release();
    }
    same("a read counts its bytes", (long) counted, read - before);
  }

  private void sleep() {
    boolean maySleep = reader.trySleep();
    same("a reader may sleep just when nothing is due", !reader.isDue(), maySleep);
    check(
        scribbled || !maySleep || socket.isReadable() || read == written,
        "no message is left asleep",
        read,
        written);
  }

  private void scribble() {
    scribbled = true;
    long writersSlot = RECORDS + ringBytes % Ring.CAPACITY;
    int index = (int) recipe.pick(0, RECORDS, writersSlot, recipe.below(Ring.BYTES / 8) * 8L);
    long length = recipe.pick(0, 1, Ring.MAX_RECORD_BYTES, Ring.MAX_RECORD_BYTES + 1, 1L << 31);
    long slot = recipe.edge(socketBytes - socket.readableBytes()) << 32 | length;
    long word = recipe.oneIn(4) ? recipe.bytes(Long.BYTES) : slot;
    for (int end = recipe.oneIn(4) ? Ring.BYTES : index + 1; index < end; index += Long.BYTES) {
      memory.putLong(index, word);
    }
  }
}
