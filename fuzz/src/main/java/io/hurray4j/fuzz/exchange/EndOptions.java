package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.transport.TransportOptions;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import java.time.Duration;

/** The settings of one end. Each one that can make a sound transfer fail tells the oracle how. */
final class EndOptions {
  private static final long SMALL_QUEUE_BYTES = 40_000;

  private final Recipe recipe;
  private final Oracle oracle;
  private final Allocator memory;
  private final boolean hasSmallSocket;
  private TransportOptions options;

  EndOptions(Recipe recipe, Oracle oracle) {
    this.recipe = recipe;
    this.oracle = oracle;
    this.memory =
        Allocator.host(
            "fuzz", tight(8, Rule.NO_ROOM) ? recipe.pick(1 << 19, 3 << 19, 3 << 20) : 1L << 30);
    DeviceRuntime runtime = DeviceRuntime.on(memory);
    boolean servesGpu = !recipe.oneIn(8);
    this.hasSmallSocket = recipe.oneIn(4);
    this.options =
        TransportOptions.on(
                Homes.GPU.filter(ignored -> servesGpu).map(runtime::with).orElse(runtime))
            .withObserver(oracle)
            .withSharedMemory(!recipe.oneIn(5))
            .withInterleaving(!recipe.oneIn(8))
            .withPrivateTags(!recipe.oneIn(4))
            .withDeviceCopies(recipe.oneIn(8));
    if (recipe.oneIn(2)) {
      tighten();
    }
  }

  private void tighten() {
    Limits limits = Limits.defaults();
    switch (recipe.below(10)) {
      case 0, 1 -> {
        oracle.excuse(Rule.MESSAGE_TOO_LARGE, Rule.LIMIT_EXCEEDED);
        limits = limits.withMaxMessageBytes((int) recipe.pick(4096, 512, 128));
      }
      case 2 -> {
        // An end remembers only as many refused streams as it lets be open.
        oracle.excuse(Rule.LIMIT_EXCEEDED, Rule.UNEXPECTED_MESSAGE);
        limits = limits.withMaxOpenStreams(1 + recipe.below(3));
      }
      case 3 -> {
        oracle.excuse(Rule.LIMIT_EXCEEDED);
        limits = limits.withMaxLeases(1 + recipe.below(3));
      }
      case 4 -> {
        oracle.excuse(Rule.LIMIT_EXCEEDED);
        limits = limits.withMaxSegments(1 + recipe.below(2));
      }
      case 5, 6 -> {
        oracle.excuse(Rule.NO_ROOM);
        options = options.withMaxConnectionBytes(recipe.pick(400_000, 8192, 3 << 20));
      }
      case 7 -> {
        oracle.excuse(Rule.LIMIT_EXCEEDED);
        options = options.withMaxSendQueueBytes(SMALL_QUEUE_BYTES);
      }
      case 8 -> {
        oracle.excuse(Rule.WOULD_COPY);
        options = options.withPolicy(AccessPolicy.ZERO_COPY);
      }
      default -> {
        oracle.excuseClosing();
        options = options.withStallTimeout(Duration.ofMillis(2));
      }
    }
    options = options.withLimits(limits).withPolling(true);
  }

  private boolean tight(int odds, Rule refusal) {
    boolean chosen = recipe.oneIn(odds);
    if (chosen) {
      oracle.excuse(refusal);
    }
    return chosen;
  }

  TransportOptions options() {
    return options;
  }

  /** Returns whether a few waits for a key can hold every stream, or half of the send queue. */
  boolean letsFewTransfersWait() {
    return options.limits().maxOpenStreams() < Limits.defaults().maxOpenStreams()
        || options.maxSendQueueBytes() == SMALL_QUEUE_BYTES;
  }

  Allocator memory() {
    return memory;
  }

  void configure(Channel channel) {
    if (hasSmallSocket) {
      channel.config().setOption(ChannelOption.SO_SNDBUF, 4096);
      channel.config().setWriteBufferWaterMark(new WriteBufferWaterMark(512, 1024));
    }
  }
}
