"""The PyTorch part of gpu-check. With no CUDA it runs on the CPU, which shows that it can run."""

from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from typing import Any

import torch
import torch.multiprocessing
import torch.utils.dlpack

from .._server.methods import Method
from ..call import Call
from ..client import Client
from .report import require
from .torch_device import DEVICE, backend, median_seconds, say_if_on_cpu, stall

# The JVM's figures have the same sizes and names.
_HANDOFF_BYTES = 4 << 10, 1 << 20, 64 << 20, 1 << 30
_COPY_BYTES = 64 << 20


def with_torch(client: Client, most_bytes: int, seconds: float) -> tuple[str, Mapping[str, Method]]:
    print(f"PyTorch {torch.__version__}")
    say_if_on_cpu()
    _check_values(client)
    _check_order(client)
    _time_copies(min(most_bytes, _COPY_BYTES), seconds / 3)
    _time_handoffs([size for size in _HANDOFF_BYTES if size <= most_bytes], seconds / 2)
    return DEVICE, {"increment": _increment, "increment_late": _increment_late, "total": _total}


def _check_values(client: Client) -> None:
    grid = torch.arange(24, device=DEVICE).reshape(4, 6)
    floats = grid.float()
    cases = {
        "int64": grid,
        "bfloat16": grid.bfloat16(),
        "bool": grid % 3 == 0,
        "conjugate": torch.complex(floats, floats).conj(),
        "transposed": floats.T,
        "sliced": floats[1:, ::2],
        "expanded": floats[0].expand(3, 6),
        "scalar": floats[2, 2],
        "empty": floats[:0],
        "with a gradient": floats.clone().requires_grad_(),
    }
    client.put_all(cases)
    fetched = client.fetch_all("", device=DEVICE)
    for name, sent in cases.items():
        found = fetched[name].torch()
        is_same = (found.device, found.dtype) == (sent.device, sent.dtype) and found.equal(sent)
        require(is_same, f"the case {name!r} came back as {found!r}")
    shared: Any = fetched["int64"]
    views = [shared.torch(), torch.utils.dlpack.from_dlpack(shared)]
    if DEVICE == "cuda":
        views.append(torch.as_tensor(shared, device=DEVICE))
    require(not shared.copied, "a store's tensor was copied")
    require(len({view.data_ptr() for view in views}) == 1, "its arrays have different addresses")


def _check_order(client: Client) -> None:
    for stream in backend.current_stream(), backend.Stream():
        with backend.stream(stream):
            ordinary = torch.zeros(1 << 18, device=DEVICE)
            allocated = client.allocate("float32", ordinary.shape, device=DEVICE).torch()
            for tensor in ordinary, allocated:
                stall()
                client.put("late", tensor.fill_(7))
                found = client.fetch("late").numpy()
                require((found == 7).all(), "a tensor was sent before its stream had written it")


def _increment(call: Call) -> Mapping[str, Any]:
    x = call["x"].torch()
    y = call.allocate_uninitialized(x.dtype, x.shape, device=x.device)
    torch.add(x, 1, out=y.torch())
    return {"x": y}


def _increment_late(call: Call) -> Mapping[str, Any]:
    stall()
    return {"x": call["x"].torch() + 1}


def _total(call: Call) -> Mapping[str, Any]:
    return {"x": call["x"].torch(DEVICE).sum().cpu()}


def _figure(name: str, seconds: float, body: Callable[[], object]) -> None:
    print(f"torch {name}: {median_seconds(seconds, body) * 1e6:.1f} us", flush=True)


def _time_copies(size: int, seconds: float) -> None:
    first, second = (torch.zeros(size, dtype=torch.uint8, device=DEVICE) for _ in range(2))
    pinned = torch.ones(size, dtype=torch.uint8, pin_memory=DEVICE == "cuda")
    for name, target, source in (
        ("pinned upload", first, pinned),
        ("pinned download", pinned, first),
        ("copy on the device", second, first),
    ):
        _figure(name, seconds, lambda: (target.copy_(source), backend.synchronize()))


def _time_handoffs(sizes: list[int], seconds: float) -> None:
    """Times torch.multiprocessing at its best: the consumer keeps the memory mapped."""
    context = torch.multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    consumer = context.Process(target=_consume, args=(theirs,), daemon=True)
    consumer.start()
    theirs.close()
    for size in sizes:
        tensor = torch.zeros(size, dtype=torch.uint8, device=DEVICE)

        def hand_over(is_kept: bool = False) -> None:
            tensor[-1:].fill_(1)
            ours.send((is_kept, tensor))
            ours.recv()

        hand_over(is_kept=True)
        _figure(f"handoff of {size} bytes", seconds, hand_over)
    ours.send(None)
    consumer.join()


def _consume(pipe: "Connection[Any, Any]") -> None:
    kept = []
    while (message := pipe.recv()) is not None:
        if message[0]:
            kept = [message[1]]
        del message
        pipe.send(len(kept))
