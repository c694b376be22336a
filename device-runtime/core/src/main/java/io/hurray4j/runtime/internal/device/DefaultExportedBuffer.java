package io.hurray4j.runtime.internal.device;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.ExportedBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link ExportedBuffer}. The constructor does the producer's part of the sync mode, and
 * {@link #acceptOn} the consumer's.
 */
public final class DefaultExportedBuffer implements ExportedBuffer {
  private final BufferHandle handle;
  private final DefaultDeviceBuffer range;
  private final @Nullable DefaultDeviceEvent event;
  private final @Nullable DefaultDeviceStream consumer;

  DefaultExportedBuffer(
      DefaultDeviceBuffer buffer, SyncMode syncMode, @Nullable DefaultDeviceStream consumer) {
    try (DefaultDeviceBuffer whole = buffer.withHandle();
        DefaultDeviceBuffer own = buffer.share()) {
      this.handle = whole.handle(syncMode);
      own.checkAccess(false);
      DefaultDeviceStream producer = own.stream();
      this.event =
          switch (syncMode) {
            case PRODUCER_SYNCED -> {
              producer.synchronize();
              yield null;
            }
            case EVENT -> producer.record();
            case CONSUMER_STREAM -> {
              requireNonNull(consumer).orderAfter(producer);
              yield null;
            }
          };
      this.consumer = consumer;
      this.range = own.share();
    }
  }

  DeviceBuffer acceptOn(DefaultDeviceStream stream) {
    try (DefaultDeviceBuffer accepted = range.aliasOn(stream)) {
      if (consumer != null && !consumer.equals(stream)) {
        throw new IllegalArgumentException("the buffer was exported to another stream");
      }
      if (event != null) {
        stream.waitFor(event);
      }
      return accepted.share();
    }
  }

  @Override
  public BufferHandle handle() {
    return handle;
  }

  @Override
  public long byteOffset() {
    return range.offsetInHandle();
  }

  @Override
  public void close() {
    range.close();
    if (event != null) {
      event.close();
    }
  }

  @Override
  public String toString() {
    return "ExportedBuffer[" + handle + ", from byte " + byteOffset() + "]";
  }
}
