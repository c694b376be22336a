"""What a method is given."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._marshal import packing
from ._marshal.unpacking import take_inline, take_received
from ._memory.host_memory import HostMemory
from ._protocol.server_session import Request
from .tensor import NamedTensors, Tensor


class Peer(NamedTuple):
    """A client of a server.

    `connection` numbers the server's connections from 1. A Unix socket gives the `user` id, and
    TCP the `address`. `certificate` is as `SSLSocket.getpeercert` gives it, if one was checked.
    """

    connection: int
    user: int | None
    address: str | None
    certificate: dict[str, Any] | None


class Call(NamedTensors[Tensor]):
    """The inputs of a method, by name, and what is known of the call.

    `deadline` is when the caller gives up, on the clock of `time.monotonic`, or None.
    """

    def __init__(self, request: Request, peer: Peer, memory: HostMemory) -> None:
        arrived, request.inline = request.inline, None
        tensors = take_received(request.tensors) if arrived is None else take_inline(arrived)
        NamedTensors.__init__(self, tensors, request.envelope.metadata)
        self.method: str = request.name
        self.peer: Peer = peer
        self.deadline: float | None = request.deadline
        self._request, self._memory = request, memory

    @property
    def cancelled(self) -> bool:
        """Whether the caller has cancelled, has gone or has passed its deadline."""
        is_late = self.deadline is not None and time.monotonic() >= self.deadline
        return self._request.is_cancelled or is_late

    def allocate(self, dtype: object, shape: Sequence[int], device: object = "cpu") -> Tensor:
        """Returns a tensor of zeros in the caller's pool. As an output it is not copied."""
        return packing.allocate(self._memory, dtype, shape, device, zeroed=True)

    def allocate_uninitialized(
        self, dtype: object, shape: Sequence[int], device: object = "cpu"
    ) -> Tensor:
        """Like `allocate`, but the tensor may hold the bytes of an earlier one: fill all of it."""
        return packing.allocate(self._memory, dtype, shape, device, zeroed=False)

    def __missing__(self, name: str) -> Tensor:
        raise KeyError(f"the call has no input {name!r}; it has {list(self)}")
