package io.hurray4j.benchmarks.transfer;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorServer;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Checks each tensor as its key says, and refuses one that is not the next. */
final class HurrayReceiver {
  /** What the receiver is to do. The name is the tensor's key. */
  enum Duty {
    /** Check the last word, which has the tensor's place in the sequence. */
    CHECK,
    /** Check every word, which has the same. */
    READ,
    /** Check the last word of a prepared tensor. */
    CHECK_PREPARED,
    /** Check every word of a prepared tensor. */
    READ_PREPARED,
    /** Check the last word of a tensor that has no place in the sequence. */
    CHECK_UNNUMBERED,
    /** Check, and keep it. */
    KEEP,
    /** Check, and release all that were kept. */
    RELEASE
  }

  private final List<Tensor> kept = new ArrayList<>();
  private final Random random = new Random(1);
  private long sequence;

  /** Starts a server that lasts as long as the process, and returns its address. */
  static String listen(Address address) throws IOException {
    return TensorServer.listen(address, TransportOptions.defaults(), new HurrayReceiver()::accept)
        .address()
        .toString();
  }

  private synchronized void accept(ReceivedTensor received) {
    Duty duty = Duty.valueOf(received.key());
    long number = duty == Duty.CHECK_UNNUMBERED ? 0 : sequence++;
    try (received;
        View view = received.tensor().bytes(0).read(AccessPolicy.ZERO_COPY)) {
      boolean prepared = duty == Duty.CHECK_PREPARED || duty == Duty.READ_PREPARED;
      Payload.check(
          view.segment(),
          0,
          prepared ? number % Payload.PREPARED : number,
          duty == Duty.READ || duty == Duty.READ_PREPARED);
      if (duty == Duty.KEEP) {
        kept.add(received.tensor().share());
      } else if (duty == Duty.RELEASE) {
        Collections.shuffle(kept, random);
        kept.forEach(Tensor::close);
        kept.clear();
      }
    }
  }
}
