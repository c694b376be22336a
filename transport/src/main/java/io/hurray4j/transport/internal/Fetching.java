package io.hurray4j.transport.internal;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.ReceivedTensor;

/** A client's request, from when it is made until the whole reply has come. */
final class Fetching extends Job {
  final Fetch fetch;
  final byte[] keyBytes;
  final TransferFuture<ReceivedTensor> future = new TransferFuture<>(this::abort);

  Fetching(Fetch fetch) {
    super(fetch.key());
    this.fetch = fetch;
    this.keyBytes = Text.encode(fetch.key());
  }

  @Override
  TransferFuture<ReceivedTensor> future() {
    return future;
  }
}
