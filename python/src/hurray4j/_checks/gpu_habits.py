"""Ordinary PyTorch, CuPy and JAX code on received tensors, for gpu-check.

    python -m hurray4j._checks.gpu_habits torch|cupy|jax FOLDER

Each case returns what it got and what is right. With no CUDA, PyTorch's cases run on the CPU.
"""

import contextlib
import gc
import importlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

from ..call import Call
from ..client import Client
from ..server import Server
from .report import require
from .torch_device import DEVICE, backend, say_if_on_cpu, stall

_COUNT = 1 << 20

Outcome = tuple[object, object]


class Worker:
    """The methods that the cases call, in another process."""

    def __init__(self) -> None:
        self._means: list[Any] = []
        self._input, self._output = _full(0), _full(0)
        self._replay: Callable[[], object] = self._increment
        if DEVICE == "cuda":
            self._increment()
            graph = backend.CUDAGraph()
            with backend.graph(graph):
                self._increment()
            self._replay = graph.replay

    def _increment(self) -> None:
        torch.add(self._input, 1, out=self._output)

    def echo(self, call: Call) -> Any:
        return call

    def halve(self, call: Call) -> Any:
        return {"x": call["x"].torch().div_(2).mean().cpu()}

    def replay(self, call: Call) -> Any:
        self._input.copy_(call["x"].torch())
        self._replay()
        return {"x": self._output}

    def upload(self, call: Call) -> Any:
        stall()
        self._means.append(call["x"].torch(DEVICE).mean())

    def read_on_side_stream(self, call: Call) -> Any:
        x, side = call["x"].torch(), backend.Stream()
        side.wait_stream(backend.current_stream())
        with backend.stream(side):
            stall()
            self._means.append(x.mean())
        if DEVICE == "cuda":
            x.record_stream(side)

    def means(self, call: Call) -> Any:
        backend.synchronize()
        means, self._means = self._means, []
        return {"x": torch.stack(means).cpu()}


def _full(value: float, device: str = DEVICE) -> Any:
    return torch.full((_COUNT,), float(value), device=device)


def _ask(client: Client, x: Any, method: str = "echo") -> Any:
    return client.call(method, {"x": x})["x"]


def _overwrite_the_pools(client: Client) -> list[Any]:
    gc.collect()
    return [_ask(client, _full(2)) for _ in range(6)]


def _late_means(client: Client, method: str, device: str) -> Outcome:
    for value in range(1, 7):
        client.call(method, {"x": _full(value, device)})
    return client.call("means")["x"].torch().tolist(), [1, 2, 3, 4, 5, 6]


def a_write_in_place(client: Client) -> Outcome:
    x = client.allocate("float32", (_COUNT,), device=DEVICE)
    x.torch().fill_(8)
    return [_ask(client, x, "halve").torch().item() for _ in range(3)], [4, 4, 4]


def a_side_stream(client: Client) -> Outcome:
    return _late_means(client, "read_on_side_stream", DEVICE)


def late_uploads_from_the_host(client: Client) -> Outcome:
    return _late_means(client, "upload", "cpu")


def a_graph_with_many_callers(client: Client) -> Outcome:
    def mean(value: int) -> Any:
        return _ask(client, _full(value), "replay").torch().mean().item()

    with ThreadPoolExecutor(8) as callers:
        return list(callers.map(mean, range(32))), list(range(1, 33))


def strides(client: Client) -> Outcome:
    x = torch.zeros(8, 1, 28, 28, device=DEVICE)
    return _ask(client, x).torch().stride(), x.stride()


def a_copy_by_dlpack(client: Client) -> Outcome:
    x = _ask(client, _full(3))
    from_dlpack(x.__dlpack__(copy=True) if DEVICE == "cuda" else x.torch(copy=True)).zero_()
    return x.torch().mean().item(), 3


def the_stream_given_to_dlpack(client: Client) -> Outcome:
    x, out = client.allocate("float32", (_COUNT,), device=DEVICE), _full(0)
    writer, reader = backend.Stream(), backend.Stream()
    backend.synchronize()
    with backend.stream(writer):
        view = x.torch()
        stall()
        view.fill_(7)
        capsule = x.__dlpack__(stream=getattr(reader, "cuda_stream", None))
    with backend.stream(reader):
        out.copy_(from_dlpack(capsule))
    backend.synchronize()
    return out.mean().item(), 7


def a_view_on_a_recorded_stream(client: Client) -> Outcome:
    x, side = _ask(client, _full(1)), backend.Stream()
    view = x.torch(copy=False)
    with backend.stream(side):
        stall()
        mean = view.mean()
        if DEVICE == "cuda":
            x.record_stream(getattr(torch, "accelerator", backend).current_stream())
    del x, view
    later = _overwrite_the_pools(client)
    backend.synchronize()
    return (mean.item(), len(later)), (1, 6)


def a_move_to_the_last_gpu(client: Client) -> Outcome:
    last = torch.device(DEVICE, backend.device_count() - 1)
    views = (_ask(client, _full(5)).torch(copy=copy) for copy in (None, False))
    return [view.to(last).mean().item() for view in views], [5, 5]


def a_late_read_in_cupy(client: Client) -> Outcome:
    cupy = importlib.import_module("cupy")
    out, stream = cupy.zeros(_COUNT, "f4"), cupy.cuda.Stream(non_blocking=True)
    out[...] = cupy.ones(_COUNT, "f4")  # This compiles the kernel, which would wait.
    backend.synchronize()
    with stream, backend.stream(backend.ExternalStream(stream.ptr)):
        x = cupy.asarray(_ask(client, _full(1)))
        stall()
        out[...] = x
    del x
    later = [cupy.asarray(tensor) for tensor in _overwrite_the_pools(client)]
    stream.synchronize()
    return (float(out.mean()), len(later)), (1, 6)


def a_late_write_in_cupy(client: Client) -> Outcome:
    cupy = importlib.import_module("cupy")
    x, stream = client.allocate("float32", (_COUNT,), "cuda"), cupy.cuda.Stream(non_blocking=True)
    cupy.zeros(_COUNT, "f4").fill(7)
    with stream, backend.stream(backend.ExternalStream(stream.ptr)):
        view = cupy.asarray(x)
        stall()
        view.fill(7)
    return _ask(client, x).torch().mean().item(), 7


def an_array_that_jax_keeps(client: Client) -> Outcome:
    jnp = importlib.import_module("jax.numpy")
    x = jnp.asarray(_ask(client, _full(1))).block_until_ready()
    later = [jnp.asarray(tensor) for tensor in _overwrite_the_pools(client)]
    return (float(x.mean()), len(later)), (1, 6)


_CASES: dict[str, list[Callable[[Client], Outcome]]] = {
    "torch": [
        a_write_in_place,
        a_side_stream,
        late_uploads_from_the_host,
        a_graph_with_many_callers,
        strides,
        a_copy_by_dlpack,
        the_stream_given_to_dlpack,
        a_view_on_a_recorded_stream,
        a_move_to_the_last_gpu,
    ],
    "cupy": [a_late_read_in_cupy, a_late_write_in_cupy],
    "jax": [an_array_that_jax_keeps],
}


@contextlib.contextmanager
def _worker(path: str, **environment: str) -> Iterator[Client]:
    command = sys.executable, "-m", __spec__.name, "serve", path
    pipe, variables = subprocess.PIPE, {**os.environ, **environment}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=variables) as process:
        require(process.stdout and process.stdout.readline(), "the worker did not start")
        with Client(path, timeout=60) as client:
            yield client


def _holds(case: Callable[[Client], Outcome], client: Client, remark: str = "") -> bool:
    got, wanted = case(client)
    verdict = "holds" if got == wanted else f"got {got}, and {wanted} is right"
    print(f"{case.__name__.replace('_', ' ')}{remark}: {verdict}", flush=True)
    return got == wanted


def main(part: str, path: str) -> None:
    if part == "serve":
        worker = Worker()
        with Server(path, {name: getattr(worker, name) for name in dir(worker) if name[0] != "_"}):
            print("listening", flush=True)
            sys.stdin.read()
        return
    if say_if_on_cpu() and part != "torch":
        return
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if part == "jax" and importlib.import_module("jax").default_backend() != "gpu":
        print("skipped: this JAX has no CUDA")
        return
    _full(0)  # A process that has started CUDA tells its peer which GPUs it has.
    with _worker(f"{path}/worker") as client:
        verdicts = [_holds(case, client) for case in _CASES[part]]
    if part == "torch" and DEVICE == "cuda":
        with _worker(f"{path}/other", PYTORCH_CUDA_ALLOC_CONF="backend:cudaMallocAsync") as client:
            verdicts.append(_holds(a_side_stream, client, ", under cudaMallocAsync"))
    require(all(verdicts), "a habit gave a wrong value")


if __name__ == "__main__":
    main(*sys.argv[1:])
