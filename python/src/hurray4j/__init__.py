"""Passes tensors between Python and a JVM, or another Python process, with no copy.

    hurray4j.serve("unix:model.sock", {"double": lambda inputs: {"y": 2 * inputs["x"].torch()}})

    with hurray4j.Client("unix:model.sock") as client:
        y = client.call("double", {"x": numpy.ones(3)})["y"].numpy()

docs/python.md is the manual.
"""

from .async_client import AsyncClient
from .call import Call, Peer
from .client import Client
from .cuda_tensor import CudaTensor
from .entry import Entry
from .errors import DeadlineExceededError, HurrayError, InvalidInputError, UnsupportedError
from .server import Server
from .serving import serve
from .store import Store
from .tensor import NamedTensors, Tensor

__all__ = [
    "AsyncClient",
    "Call",
    "Client",
    "CudaTensor",
    "DeadlineExceededError",
    "Entry",
    "HurrayError",
    "InvalidInputError",
    "NamedTensors",
    "Peer",
    "Server",
    "Store",
    "Tensor",
    "UnsupportedError",
    "serve",
]
