"""The Python part of gpu-check: first a client of the JVM's store, and then a server that it calls.

    python -m hurray4j._checks.gpu driver|torch STORE ADDRESS MOST_BYTES TIMING_MILLIS

What it prints goes in the report.
"""

import sys
from collections.abc import Mapping
from typing import Any

import numpy

from .._cuda import driver
from .._memory.regions import address_of
from .._server.methods import Method
from ..client import Client
from ..cuda_tensor import CudaTensor
from ..server import Server
from .report import require


def _address(tensor: Any) -> int:
    return int(tensor.__cuda_array_interface__["data"][0])


def with_driver_alone(client: Client) -> Mapping[str, Method]:
    gpu = driver.gpu(0)
    sent = numpy.arange(100_000, dtype=numpy.int32)
    found = numpy.zeros_like(sent)
    filled = client.allocate(sent.dtype, sent.shape, device="cuda")
    gpu.copy_now(_address(filled), address_of(sent), sent.nbytes)
    client.put("x", filled)
    fetched = client.fetch("x", device="cuda")
    require(not fetched.copied, "a store's tensor was copied")
    require(isinstance(fetched, CudaTensor) and fetched.read_only, "a store's tensor is writable")
    gpu.copy_now(address_of(found), _address(fetched), sent.nbytes)
    require(numpy.array_equal(found, sent), "a tensor came back with other values")
    return {"echo": lambda inputs: inputs}


def main(part: str, store: str, address: str, most_bytes: str, millis: str) -> None:
    with Client(store, timeout=30) as client:
        if part == "driver":
            device, methods = "cuda", with_driver_alone(client)
        else:
            from .gpu_torch import with_torch

            device, methods = with_torch(client, int(most_bytes), int(millis) / 1000)
    with Server(address, methods):
        print(f"serving on {device}", flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
