package io.hurray4j.transport.internal.send;

import io.hurray4j.transport.internal.wire.Message;

/** Makes the message that begins each part of a tensor, which depends on the verb. */
public interface Announcer {
  /** Announces a part with a plain descriptor message, as a reply and a named tensor do. */
  Announcer DESCRIPTOR =
      (streamId, descriptor, totalBytes) ->
          new Message.Descriptor(streamId, descriptor, totalBytes, 0, 1);

  Message announce(int streamId, byte[] descriptor, long totalBytes);
}
