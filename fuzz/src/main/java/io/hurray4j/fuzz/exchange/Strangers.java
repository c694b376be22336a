package io.hurray4j.fuzz.exchange;

import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.internal.unix.UnixSockets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Connections to the server's side channel that send any packets, and never attach. */
final class Strangers implements AutoCloseable {
  private final List<Integer> sockets = new ArrayList<>();

  void add(Recipe recipe, Address.Unix server) {
    try {
      int socket = UnixSockets.connect(server.path() + ".fd", UnixSockets.SEQPACKET);
      sockets.add(socket);
      for (long left = recipe.pick(1, 1, 0, 2); left > 0; left--) {
        byte[] packet = new byte[(int) recipe.pick(16, 16, 15, 17)];
        UnixSockets.send(socket, packet, recipe.oneIn(4) ? socket : -1);
      }
      if (recipe.oneIn(4)) {
        Libc.close(sockets.removeLast());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    sockets.forEach(Libc::close);
    sockets.clear();
  }
}
