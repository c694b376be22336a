/** Netty handlers that hand Hurray tensors to another process. */
module io.hurray4j.transport {
  requires transitive io.hurray4j.runtime;
  requires transitive io.netty.transport;
  requires io.hurray4j.validator;
  requires transitive io.netty.buffer;
  requires io.netty.codec;
  requires transitive io.netty.common;
  requires io.netty.handler;
  requires io.netty.transport.classes.epoll;
  requires io.netty.transport.unix.common;
  requires jdk.jfr;
  requires java.logging; // For our copy of Protobuf, as is the next.
  requires jdk.unsupported;
  requires jdk.net;
  requires static org.jspecify;

  exports io.hurray4j.transport;
}
