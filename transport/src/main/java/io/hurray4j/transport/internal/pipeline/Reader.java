package io.hurray4j.transport.internal.pipeline;

import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandler;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.MessageToMessageDecoder;
import org.jspecify.annotations.Nullable;

/**
 * A handler that reads messages.
 *
 * @param onlyForwards whether it is one of Netty's own, which may queue a message but never take it
 */
record Reader(ChannelHandler handler, boolean onlyForwards) {
  /** What a handler's class says about whether it takes a message, the least first. */
  enum Interest {
    NONE,
    UNKNOWN,
    DECLARED
  }

  private static final ClassValue<Class<?>> DECLARER_OF_READ =
      new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
          try {
            return type.getMethod("channelRead", ChannelHandlerContext.class, Object.class)
                .getDeclaringClass();
          } catch (NoSuchMethodException impossible) {
            throw new LinkageError(type.getName(), impossible);
          }
        }
      };

  /** Returns null for a handler that messages skip. */
  static @Nullable Reader of(ChannelHandler handler) {
    if (!(handler instanceof ChannelInboundHandler)) {
      return null;
    }
    Class<?> declarer = DECLARER_OF_READ.get(handler.getClass());
    String name = declarer.getName();
    return declarer == ChannelInboundHandlerAdapter.class
        ? null
        : new Reader(
            handler,
            name.startsWith("io.netty.handler.") && !name.startsWith("io.netty.handler.codec."));
  }

  Interest interestIn(Object message) {
    try {
      return switch (handler) {
        case SimpleChannelInboundHandler<?> typed -> declared(typed.acceptInboundMessage(message));
        case MessageToMessageDecoder<?> typed -> declared(typed.acceptInboundMessage(message));
        default -> onlyForwards ? Interest.NONE : Interest.UNKNOWN;
      };
    } catch (Exception thrownAgainWhenItReads) {
      return Interest.UNKNOWN;
    }
  }

  private static Interest declared(boolean accepts) {
    return accepts ? Interest.DECLARED : Interest.NONE;
  }
}
