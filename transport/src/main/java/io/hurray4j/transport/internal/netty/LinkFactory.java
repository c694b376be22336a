package io.hurray4j.transport.internal.netty;

import io.netty.channel.ChannelPipeline;

/** Adds a new handler to a pipeline, and returns that handler's link. */
public interface LinkFactory {
  ChannelLink addTo(ChannelPipeline pipeline);
}
