package io.hurray4j.benchmarks.peers;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.google.protobuf.UnsafeByteOperations;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.hurray4j.benchmarks.proto.ProtoTensor;
import io.hurray4j.benchmarks.proto.ProtoTensors;
import io.hurray4j.benchmarks.transfer.Ends;
import io.hurray4j.benchmarks.transfer.Loop;
import io.hurray4j.benchmarks.transfer.ModelCall;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Blocking unary calls from grpc-java to the server of grpc_ends.py, on a Unix socket. */
public final class GrpcEnds implements Ends.Connecting {
  private static final int WINDOW_BYTES = 64 << 20;

  private final Map<String, MethodDescriptor<ProtoTensors, ProtoTensors>> methods = new HashMap<>();

  // Each array has bytes that are used again, and that a message wraps without a copy.
  private final IdentityHashMap<float[], ByteBuffer> staging = new IdentityHashMap<>();

  @Override
  public Ends.Driver connect(String address) {
    ManagedChannel channel =
        NettyChannelBuilder.forAddress(Loop.unix(address))
            .overrideAuthority("localhost")
            .usePlaintext()
            .directExecutor()
            .disableRetry()
            .withOption(ChannelOption.SO_KEEPALIVE, null) // A Unix socket has none.
            .eventLoopGroup(Loop.GROUP)
            .channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class)
            .flowControlWindow(WINDOW_BYTES)
            .build();
    return ModelCall.driver(
        (method, arrays, shape) ->
            toFloats(
                ClientCalls.blockingUnaryCall(
                    channel,
                    methods.computeIfAbsent(method, GrpcEnds::describe),
                    CallOptions.DEFAULT,
                    request(arrays, shape))));
  }

  private static MethodDescriptor<ProtoTensors, ProtoTensors> describe(String method) {
    var marshaller = ProtoUtils.marshaller(ProtoTensors.getDefaultInstance());
    return MethodDescriptor.newBuilder(marshaller, marshaller)
        .setType(MethodDescriptor.MethodType.UNARY)
        .setFullMethodName("Model/" + method)
        .build();
  }

  private ProtoTensors request(List<float[]> arrays, long[] shape) {
    ProtoTensors.Builder request = ProtoTensors.newBuilder();
    for (float[] array : arrays) {
      ByteBuffer bytes =
          staging.computeIfAbsent(
              array,
              ignored -> ByteBuffer.allocate(array.length * Float.BYTES).order(LITTLE_ENDIAN));
      bytes.asFloatBuffer().put(array);
      ProtoTensor.Builder tensor = request.addTensorsBuilder();
      Arrays.stream(shape).forEach(tensor::addShape);
      tensor.setData(UnsafeByteOperations.unsafeWrap(bytes));
    }
    return request.build();
  }

  private static float[] toFloats(ProtoTensors response) {
    return ModelCall.toFloats(response.getTensors(0).getData().asReadOnlyByteBuffer());
  }
}
