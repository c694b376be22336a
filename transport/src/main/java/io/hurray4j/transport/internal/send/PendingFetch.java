package io.hurray4j.transport.internal.send;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.ReceivedTensor;

/** A client's request, from when it is made until the whole reply has come. */
public final class PendingFetch extends SendTask {
  public final Fetch fetch;
  final byte[] keyBytes;
  public final TransferFuture<ReceivedTensor> future = new TransferFuture<>(this::abort);

  public PendingFetch(Fetch fetch) {
    super(fetch.key());
    this.fetch = fetch;
    this.keyBytes = Text.encode(fetch.key());
  }

  @Override
  public TransferFuture<ReceivedTensor> future() {
    return future;
  }
}
