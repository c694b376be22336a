package io.hurray4j.benchmarks.micro;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.google.protobuf.InvalidProtocolBufferException;
import io.hurray4j.benchmarks.proto.ProtoHandle;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.HandleView;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.internal.handle.HandleLayout;
import io.hurray4j.codec.internal.handle.HandleRules;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Random;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** One handle, averaged over 4,096 that vary in every field. One in sixteen is empty. */
@State(Scope.Thread)
@OperationsPerInvocation(HandleBenchmarks.COUNT)
public class HandleBenchmarks {
  static final int COUNT = 4096;

  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
  private static final int[] DEVICES = {0, 1, 2, 3, 4, 5, 6, 7, 8, 0xF0, 0xFE};
  private static final int[] CLASSES = {0, 1, 2, 3, 0xF1};

  private final byte[] table = new byte[COUNT * BufferHandle.BYTES];
  private final byte[][] messages = new byte[COUNT][];

  public HandleBenchmarks() {
    Random random = new Random(1);
    for (int i = 0; i < COUNT; i++) {
      BufferHandle handle = randomHandle(random);
      handle.encode(table, i * BufferHandle.BYTES);
      messages[i] = toProtobuf(handle).toByteArray();
    }
  }

  static ProtoHandle toProtobuf(BufferHandle handle) {
    return ProtoHandle.newBuilder()
        .setByteSize(handle.byteSize())
        .setAlignment((int) handle.alignment())
        .setDevice(handle.deviceTag().toByte())
        .setSyncMode(handle.syncMode().toByte())
        .setMemoryClass(handle.memoryClass().toByte())
        .build();
  }

  private static BufferHandle randomHandle(Random random) {
    boolean empty = random.nextInt(16) == 0;
    while (true) {
      try {
        return BufferHandle.of(
            empty ? 0 : 1 + random.nextLong(1L << random.nextInt(8, 34)),
            1L << random.nextInt(empty ? 0 : 6, 22),
            DeviceTag.fromByte(DEVICES[random.nextInt(DEVICES.length)]),
            SyncMode.fromByte(random.nextInt(3)),
            MemoryClass.fromByte(CLASSES[random.nextInt(CLASSES.length)]));
      } catch (FormatException notAnAllowedTriple) {
        // Draw again.
      }
    }
  }

  @Benchmark
  public long checkInPlace() {
    byte[] bytes = table;
    HandleView view = new HandleView();
    long total = 0;
    for (int at = 0; at < bytes.length; at += BufferHandle.BYTES) {
      if (!view.wrap(bytes, at).isValid()) {
        throw new IllegalStateException("a valid handle was refused");
      }
      total += view.byteSize();
    }
    return total;
  }

  @Benchmark
  public long uncheckedLoads() {
    byte[] bytes = table;
    long total = 0;
    for (int at = 0; at < bytes.length; at += BufferHandle.BYTES) {
      total += (long) LONGS.get(bytes, at) ^ (long) LONGS.get(bytes, at + Long.BYTES);
    }
    return total;
  }

  @Benchmark
  public void decode(Blackhole sink) {
    byte[] bytes = table;
    for (int at = 0; at < bytes.length; at += BufferHandle.BYTES) {
      sink.consume(BufferHandle.decode(bytes, at));
    }
  }

  /** The peer gets our own fused check, and builds nothing beyond its message. */
  @Benchmark
  public void parseProtobuf(Blackhole sink) throws InvalidProtocolBufferException {
    for (byte[] message : messages) {
      ProtoHandle handle = ProtoHandle.parseFrom(message);
      int device = handle.getDevice();
      int syncMode = handle.getSyncMode();
      int memoryClass = handle.getMemoryClass();
      long fields =
          HandleLayout.fields(
              Integer.toUnsignedLong(handle.getAlignment()), device, syncMode, memoryClass);
      if ((device | syncMode | memoryClass) >>> Byte.SIZE != 0
          || !HandleRules.isValid(handle.getByteSize(), fields)) {
        throw new IllegalStateException("a valid handle was refused");
      }
      sink.consume(handle);
    }
  }
}
