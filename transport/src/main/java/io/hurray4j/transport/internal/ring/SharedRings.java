package io.hurray4j.transport.internal.ring;

import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Mappings;
import io.hurray4j.runtime.internal.linux.Memfd;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.transport.internal.connection.ProcessBudget;
import io.hurray4j.transport.internal.unix.SideChannel;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One end's mapping of a connection's two rings. The server makes their file, and neither end keeps
 * its descriptor. An end that cannot have them uses the socket, and need not tell its peer: a ring
 * that its reader never opens is never written.
 */
public final class SharedRings implements AutoCloseable {
  /** What the side channel's packet has in place of a segment's id. */
  private static final long PACKET_ID = 0;

  private static final long FILE_BYTES = 2L * Ring.BYTES;
  private static final System.Logger LOG = System.getLogger(SharedRings.class.getName());

  private final MemorySegment memory;
  private final Ring inbound;
  private final Ring outbound;
  private boolean closed;

  private SharedRings(MemorySegment memory, boolean isClient) {
    Ring toServer = new Ring(memory.asSlice(0, Ring.BYTES).asByteBuffer());
    Ring toClient = new Ring(memory.asSlice(Ring.BYTES, Ring.BYTES).asByteBuffer());
    this.memory = memory;
    this.inbound = isClient ? toClient : toServer;
    this.outbound = isClient ? toServer : toClient;
  }

  /** Makes a server's rings and sends their file to its client, or returns null if it cannot. */
  public static @Nullable SharedRings offer(SideChannel sideChannel) {
    if (!DescriptorBudget.OPTIONAL.tryAcquire(1)) {
      return null;
    }
    try {
      return withinBudget(() -> createAndSend(sideChannel), false);
    } finally {
      DescriptorBudget.release(1);
    }
  }

  private static MemorySegment createAndSend(SideChannel sideChannel) throws IOException {
    Memfd.Created file = Memfd.createWritableByPeer("hurray4j-rings", FILE_BYTES);
    try {
      if (!sideChannel.send(PACKET_ID, file.descriptor())) {
        throw new IOException("the side channel is full");
      }
      return file.memory();
    } catch (IOException e) {
      Mappings.unmap(file.memory());
      throw e;
    } finally {
      Libc.close(file.descriptor());
    }
  }

  /**
   * Maps the file that a server has said it sent, or returns null if it cannot be used.
   *
   * @throws IOException if the side channel's next packet is not that file
   */
  public static @Nullable SharedRings accept(SideChannel sideChannel) throws IOException {
    SideChannel.Arrival file = sideChannel.receive();
    try {
      if (file == null || file.segmentId() != PACKET_ID) {
        throw new IOException("the rings' file has not come first on the side channel");
      }
      return withinBudget(() -> map(file.descriptor()), true);
    } finally {
      if (file != null && file.descriptor() >= 0) {
        Libc.close(file.descriptor());
      }
    }
  }

  private static MemorySegment map(int descriptor) throws IOException {
    long size = Memfd.fixedSize(descriptor);
    if (size != FILE_BYTES) {
      throw new IOException("their file has " + size + " bytes; it must have " + FILE_BYTES);
    }
    return Mappings.mapSharedAnywhere(descriptor, size);
  }

  private interface Mapper {
    MemorySegment map() throws IOException;
  }

  private static @Nullable SharedRings withinBudget(Mapper mapper, boolean isClient) {
    if (!ProcessBudget.RINGS.tryTake(footprint())) {
      return null;
    }
    try {
      return new SharedRings(mapper.map(), isClient);
    } catch (IOException e) {
      ProcessBudget.RINGS.add(-footprint());
      LOG.log(System.Logger.Level.DEBUG, "a connection has no rings, and uses its socket", e);
      return null;
    }
  }

  private static long footprint() {
    return Mappings.wholePages(FILE_BYTES);
  }

  public Ring inbound() {
    return inbound;
  }

  public Ring outbound() {
    return outbound;
  }

  /** Unmaps the rings, which nothing may touch afterwards. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      Mappings.unmap(memory);
      ProcessBudget.RINGS.add(-footprint());
    }
  }
}
