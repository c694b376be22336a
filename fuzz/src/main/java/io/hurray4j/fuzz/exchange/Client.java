package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Rule;
import io.hurray4j.fuzz.exchange.Specimens.Held;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Fetch;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.transport.OutgoingTensor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.Transfer;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** A connecting end, and the choices of how it makes, puts and fetches a tensor. */
final class Client {
  private final End end;
  private final Recipe recipe;
  private final Oracle oracle;
  private final Specimens specimens;
  private final Homes homes;
  private final Queue<ReceivedTensor> replies = new ArrayDeque<>();

  Client(End end, Recipe recipe, Oracle oracle, Specimens specimens, Homes homes) {
    this.end = end;
    this.recipe = recipe;
    this.oracle = oracle;
    this.specimens = specimens;
    this.homes = homes;
    end.channel()
        .pipeline()
        .addLast(
            new SimpleChannelInboundHandler<ReceivedTensor>(false) {
              @Override
              protected void channelRead0(ChannelHandlerContext ctx, ReceivedTensor reply) {
                replies.add(reply);
              }
            });
    end.watchExceptions();
    homes.addPool(end.handler()::allocator);
  }

  HurrayHandler handler() {
    return end.handler();
  }

  /** Returns a new tensor, or one that was received. The caller closes it. */
  Held pickTensor() {
    if (recipe.oneIn(6)) {
      Held received = specimens.shareHeld(recipe.below(8)).orElse(null);
      if (received != null) {
        oracle.excuse(Rule.DEVICE_UNAVAILABLE);
        return received;
      }
    }
    Specimen specimen = specimens.draw(recipe);
    Specimen.Storage home =
        homes.pick(recipe, handler()::allocator, () -> handler().deviceContext(DeviceTag.CUDA));
    return new Held(specimen, specimen.make(home));
  }

  /** Puts a tensor, by the handler or through the pipeline, and closes it. */
  Transfer<Receipt> put(String key, Held tensor) {
    OutgoingTensor outgoing = OutgoingTensor.of(key, tensor.parts(), policy());
    Transfer<Receipt> transfer = outgoing.transfer();
    if (recipe.oneIn(4) && end.channel().isActive()) {
      var unused = write(outgoing);
    } else {
      var unused = handler().put(outgoing);
    }
    // The peer gets what was put, whatever the application writes afterwards.
    if (recipe.oneIn(4)) {
      tensor.parts().forEach(Client::overwrite);
    }
    tensor.parts().forEach(Tensor::close);
    return transfer;
  }

  private static void overwrite(Tensor tensor) {
    for (var buffer : tensor.buffers()) {
      if (buffer instanceof Bytes bytes
          && bytes.isResident()
          && bytes.handle().isPlainHostMemory()) {
        try (View view = bytes.write()) {
          view.segment().fill((byte) 0);
        } catch (NoRoomException | IllegalStateException noRoomForACopy) {
          // The bytes stay as they were.
        }
      }
    }
  }

  /** Puts a tensor in the plainest way, and closes it. */
  Transfer<Receipt> putPlainly(String key, Held tensor) {
    OutgoingTensor outgoing = OutgoingTensor.of(key, tensor.parts(), AccessPolicy.ALLOW_COPY);
    tensor.parts().forEach(Tensor::close);
    return handler().put(outgoing);
  }

  /** Fetches a key, by the handler or through the pipeline. */
  CompletableFuture<ReceivedTensor> fetch(String key) {
    Fetch fetch = Fetch.of(key).withPolicy(policy()).withDeviceTag(device());
    if (recipe.oneIn(8)) {
      fetch = fetch.withMinAlignment(recipe.pick(4096, 65536));
    }
    if (recipe.oneIn(16)) {
      oracle.excuse(Rule.LAYOUT_UNAVAILABLE);
      fetch = fetch.withLayouts(Layout.ROW_MAJOR);
    }
    if (!recipe.oneIn(4) || !end.channel().isActive()) {
      return handler().fetch(fetch);
    }
    CompletableFuture<ReceivedTensor> reply = new CompletableFuture<>();
    ChannelFuture written = write(fetch);
    written.addListener(
        done -> {
          if (done.isSuccess()) {
            reply.complete(replies.remove());
          } else {
            reply.completeExceptionally(done.cause());
          }
        });
    var unused = reply.whenComplete((ignored, ignoredToo) -> written.cancel(false));
    return reply;
  }

  private ChannelFuture write(Object transfer) {
    ChannelFuture written = end.channel().writeAndFlush(transfer);
    if (recipe.oneIn(3)) {
      var unused = end.channel().writeAndFlush(Unpooled.EMPTY_BUFFER);
    }
    return written;
  }

  DeviceTag device() {
    if (!recipe.oneIn(5)) {
      return DeviceTag.CPU;
    }
    oracle.excuse(Rule.DEVICE_UNAVAILABLE);
    return DeviceTag.CUDA;
  }

  private AccessPolicy policy() {
    if (!recipe.oneIn(16)) {
      return AccessPolicy.ALLOW_COPY;
    }
    oracle.excuse(Rule.WOULD_COPY);
    return AccessPolicy.ZERO_COPY;
  }
}
