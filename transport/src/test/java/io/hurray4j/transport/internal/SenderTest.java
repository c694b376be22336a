package io.hurray4j.transport.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.internal.Ledger;
import io.hurray4j.transport.TransportOptions;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The sender alone, for what real sockets are too roomy to cause on demand. */
@EnabledOnOs(OS.LINUX)
class SenderTest {
  private final List<String> events = new ArrayList<>();
  private boolean sideChannelFull = true;

  private final SideChannel sideChannel =
      new SideChannel() {
        @Override
        public boolean send(long segmentId, int descriptor) {
          return !sideChannelFull && events.add("descriptor");
        }

        @Override
        public Arrival receive() {
          return null;
        }

        @Override
        public long bytes() {
          return 0;
        }

        @Override
        public void close() {}
      };

  // Records what is sent and each request to be woken later, and is always writable.
  private final Link link =
      (Link)
          Proxy.newProxyInstance(
              Link.class.getClassLoader(),
              new Class<?>[] {Link.class},
              (proxy, method, args) ->
                  switch (method.getName()) {
                    case "send" -> events.add(args[0].getClass().getSimpleName());
                    case "wakeLater" -> events.add("wait");
                    default -> true;
                  });

  @Test
  void aLocatorWaitsUntilItsDescriptorHasGone() throws IOException {
    try (Allocator total = Allocator.host("total", 1 << 20)) {
      Exports exports =
          new Exports(
              link, sideChannel, TransportOptions.on(DeviceRuntime.on(total)), (Ledger) total);
      Sender sender = new Sender(link);
      sender.open(Validator.on(Transport.IPC), 4096, exports, "");
      try (Tensor tensor =
          Tensor.wrap(ElementType.UINT8, Shape.of(1), exports.pool().allocate(1))) {
        sender.enqueue(new Outgoing("k", tensor, AccessPolicy.ZERO_COPY));
      }
      sender.pump();
      sideChannelFull = false;
      sender.pump();
      sender.end(new IOException("done"));
    }
    assertThat(events).containsExactly("Put", "wait", "descriptor", "Enveloped", "DataEnd");
  }
}
