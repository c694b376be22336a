"""The blocking client."""

from __future__ import annotations

import ssl
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from ._client.dialer import Dialer
from ._client.link import Link, checked_seconds
from ._client.scripts import Script, Scripts
from ._marshal import packing
from ._memory.host_memory import HostMemory
from ._net.addresses import AddressLike
from .entry import Entry
from .tensor import NamedTensors, Tensor

_Result = TypeVar("_Result")


class BaseClient:
    """What Client and AsyncClient have in common, none of which waits."""

    def __init__(self, dialer: Dialer) -> None:
        self._dialer = dialer
        weakref.finalize(self, dialer.abort).atexit = False  # type: ignore[misc]

    @property
    def _link(self) -> Link:
        return self._dialer.scripts.link

    @property
    def shares_memory(self) -> bool:
        """Whether tensors cross through shared memory. If not, `copy_reason` says why."""
        return self._link.copy_reason is None

    @property
    def copy_reason(self) -> str | None:
        return self._link.copy_reason

    def allocate(self, dtype: object, shape: Sequence[int], device: object = "cpu") -> Tensor:
        """Returns a tensor of zeros in this connection's pool, to be filled and then sent.

        Sending it copies nothing, unless it has been written since its first send. `dtype` is a
        name, a NumPy type or a PyTorch type. On a `device` such as "cuda" it is never copied, so
        the peer sees later writes.
        """
        return packing.allocate(self._open_memory(), dtype, shape, device, zeroed=True)

    def allocate_uninitialized(
        self, dtype: object, shape: Sequence[int], device: object = "cpu"
    ) -> Tensor:
        """Like `allocate`, but the tensor may hold the bytes of an earlier one: fill all of it."""
        return packing.allocate(self._open_memory(), dtype, shape, device, zeroed=False)

    def _open_memory(self) -> HostMemory:
        link = self._link
        if not self._dialer.must_dial:  # Until it has, tensors are private, and copied when sent.
            link.check_open()
        return link.memory


class Client(BaseClient):
    """One connection to a server. Threads may share it; a forked child needs its own.

    `address` is unix:PATH, tcp://HOST:PORT or tls://HOST:PORT; or a bare path, "@name" for an
    abstract socket, or (host, port).

    - `timeout`: an operation with no timeout of its own is cancelled once none of its bytes have
      moved for this many seconds.
    - `max_bytes`: the size of the largest tensor or segment that the server may send.
    - `max_held_bytes`: the limit on received tensors and the pool together. The default is half
      of the machine's or the container's memory.
    - `tls`: the context for a tls:// address. The default trusts the system's authorities.
    - `users`: who else may own a Unix socket, by name or id. Our own user and root always may.
    - `stall_timeout`: the connection ends if the server answers no ping for this many seconds.
    - `reconnect`: once the connection has been lost, the next operation makes a new one. Those
      that were in flight fail, and are never repeated.

    A tensor to send is a Tensor, a NumPy array, a PyTorch tensor or anything with `__dlpack__`.
    A refusal raises HurrayError and a timeout TimeoutError, and the client goes on after either.
    Once the connection has ended, every operation raises ConnectionError, unless it reconnects.
    """

    def __init__(
        self,
        address: AddressLike,
        timeout: float | None = None,
        max_bytes: int | None = None,
        *,
        max_held_bytes: int | None = None,
        tls: ssl.SSLContext | None = None,
        users: Iterable[str | int] = (),
        stall_timeout: float = 60,
        reconnect: bool = False,
    ) -> None:
        arguments = address, timeout, max_bytes, max_held_bytes, tls, tuple(users), stall_timeout
        super().__init__(Dialer(partial(Link, *arguments), reconnect, caller_waits=True))

    def call(
        self,
        method: str,
        inputs: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        *,
        metadata: Mapping[str, str] | None = None,
    ) -> NamedTensors[Tensor]:
        """Calls a method with named tensors, and returns its outputs and their metadata."""
        inputs = {} if inputs is None else inputs
        scripts = self._dialer.current()
        operation = scripts.begin_call(method, inputs, metadata, timeout)
        scripts.link.run(operation, timeout and checked_seconds("timeout", timeout))
        return scripts.end_call(operation)

    def put(self, key: str, tensor: Any, timeout: float | None = None) -> None:
        """Returns once the server has taken the tensor. Later writes to it do not reach there."""
        self._run(lambda scripts: scripts.put(key, tensor, timeout))

    def put_all(
        self,
        tensors: Mapping[str, Any],
        timeout: float | None = None,
        *,
        replace: str | None = None,
    ) -> None:
        """Replaces all these keys of the store at one moment, or none.

        At that moment, the other keys that start with `replace` are deleted.
        """
        self._run(lambda scripts: scripts.put_all(tensors, timeout, replace))

    def fetch(
        self,
        key: str,
        wait: float | None = None,
        timeout: float | None = None,
        *,
        device: object = "cpu",
    ) -> Tensor:
        """Returns the tensor under `key`, waiting up to `wait` seconds for the key to appear.

        With the `device` "cuda" it is a CudaTensor.
        """
        return self._run(lambda scripts: scripts.fetch(key, wait, timeout, device))

    def fetch_all(
        self,
        prefix: str = "",
        timeout: float | None = None,
        *,
        device: object = "cpu",
        newer_than: int | None = None,
        wait: float | None = None,
    ) -> NamedTensors[Tensor]:
        """Returns one version of all the tensors whose keys start with `prefix`.

        With `newer_than`, its `version` is above that; if none such comes within `wait` seconds,
        it raises TimeoutError. With `wait` alone, it waits until some key has the prefix.
        """
        return self._run(
            lambda scripts: scripts.fetch_all(prefix, timeout, device, newer_than, wait)
        )

    def entries(self, prefix: str = "", timeout: float | None = None) -> list[Entry]:
        """Lists the stored tensors whose keys start with `prefix`, in the order of the keys."""
        return self._run(lambda scripts: scripts.entries(prefix, timeout))

    def keys(self, prefix: str = "", timeout: float | None = None) -> list[str]:
        """Lists the keys that start with `prefix`, in order."""
        return [entry.key for entry in self.entries(prefix, timeout)]

    def delete(self, key: str, timeout: float | None = None) -> bool:
        """Deletes a key, and returns whether it was there."""
        return self._run(lambda scripts: scripts.delete(key, timeout))

    def close(self) -> None:
        """Ends other threads' calls, fetches and waits at once, and gives their puts and deletes
        30 seconds to finish. Tensors that have been received stay valid."""
        self._dialer.drain().join()

    def abort(self) -> None:
        """Ends the connection, and every operation on it, at once."""
        self._dialer.abort().join()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, begin: Callable[[Scripts], Script[_Result]]) -> _Result:
        scripts = self._dialer.current()
        script = begin(scripts)
        try:
            while True:
                scripts.link.run(*next(script))
        except StopIteration as end:
            result: _Result = end.value
            return result
