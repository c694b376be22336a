"""A grpcio server of the same methods, on a Unix socket, with tensors in `bytes` fields."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ends
import grpc  # type: ignore
import torch
from peers_pb2 import ProtoTensor, ProtoTensors  # type: ignore

OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.http2.lookahead_bytes", 64 << 20),
    ("grpc.http2.max_frame_size", (16 << 20) - 1),
    ("grpc.http2.bdp_probe", 0),
    ("grpc.enable_channelz", 0),
]


def handler(method: Callable[..., torch.Tensor]) -> Any:
    def handle(request: Any, context: object) -> Any:
        inputs = [
            torch.frombuffer(each.data, dtype=torch.float32).view(*each.shape)
            for each in request.tensors
        ]
        output = method(*inputs)
        return ProtoTensors(
            tensors=[ProtoTensor(shape=output.shape, data=output.numpy().tobytes())]
        )

    return grpc.unary_unary_rpc_method_handler(
        handle, ProtoTensors.FromString, ProtoTensors.SerializeToString
    )


def listen() -> None:
    warnings.filterwarnings("ignore", "The given buffer is not writable")
    server = grpc.server(ThreadPoolExecutor(1), options=OPTIONS)
    server.add_registered_method_handlers(
        "Model", {"add": handler(ends.add), "total": handler(ends.total)}
    )
    server.add_insecure_port(f"unix-abstract:{ends.socket_name()}")
    server.start()
    ends.listen_until_told(f"@{ends.socket_name()}")
    server.stop(None).wait()


if __name__ == "__main__":
    listen()
