"""The asyncio client."""

from __future__ import annotations

import asyncio
import math
import ssl
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

from ._client.dialer import Dialer
from ._client.link import Link
from ._client.scripts import Script, Scripts, Step
from ._marshal.gpu_packing import is_on_gpu
from ._memory.gpu_outgoing import await_written, is_pending
from ._net.addresses import AddressLike
from .client import BaseClient
from .entry import Entry
from .tensor import NamedTensors, Tensor

# Arrays with more elements than this are copied on another thread, not on the event loop.
_INLINE_ELEMENTS = 1 << 20

_Result = TypeVar("_Result")


class AsyncClient(BaseClient):
    """Client, with its methods awaited. Cancelling a task cancels its operation at the server.

    Operations that are in flight together may be carried out in any order.
    """

    def __init__(self, dialer: Dialer) -> None:
        """Use `connect`."""
        if not isinstance(dialer, Dialer):
            raise TypeError("an AsyncClient is made by `await AsyncClient.connect(address)`")
        super().__init__(dialer)

    @classmethod
    async def connect(
        cls,
        address: AddressLike,
        timeout: float | None = None,
        max_bytes: int | None = None,
        *,
        max_held_bytes: int | None = None,
        tls: ssl.SSLContext | None = None,
        users: Iterable[str | int] = (),
        stall_timeout: float = 60,
        reconnect: bool = False,
    ) -> AsyncClient:
        """Takes the arguments of Client."""
        arguments = address, timeout, max_bytes, max_held_bytes, tls, tuple(users), stall_timeout
        link = partial(Link, *arguments)
        # The client is made on that thread too, so it closes itself if this task is cancelled.
        return await asyncio.to_thread(lambda: cls(Dialer(link, reconnect, caller_waits=False)))

    async def call(
        self,
        method: str,
        inputs: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        *,
        metadata: Mapping[str, str] | None = None,
    ) -> NamedTensors[Tensor]:
        inputs = {} if inputs is None else inputs
        return await self._run(
            lambda scripts: scripts.call(method, inputs, metadata, timeout), inputs
        )

    async def put(self, key: str, tensor: Any, timeout: float | None = None) -> None:
        await self._run(lambda scripts: scripts.put(key, tensor, timeout), {"": tensor})

    async def put_all(
        self,
        tensors: Mapping[str, Any],
        timeout: float | None = None,
        *,
        replace: str | None = None,
    ) -> None:
        await self._run(lambda scripts: scripts.put_all(tensors, timeout, replace), tensors)

    async def fetch(
        self,
        key: str,
        wait: float | None = None,
        timeout: float | None = None,
        *,
        device: object = "cpu",
    ) -> Tensor:
        return await self._run(lambda scripts: scripts.fetch(key, wait, timeout, device))

    async def fetch_all(
        self,
        prefix: str = "",
        timeout: float | None = None,
        *,
        device: object = "cpu",
        newer_than: int | None = None,
        wait: float | None = None,
    ) -> NamedTensors[Tensor]:
        return await self._run(
            lambda scripts: scripts.fetch_all(prefix, timeout, device, newer_than, wait)
        )

    async def entries(self, prefix: str = "", timeout: float | None = None) -> list[Entry]:
        return await self._run(lambda scripts: scripts.entries(prefix, timeout))

    async def keys(self, prefix: str = "", timeout: float | None = None) -> list[str]:
        return [entry.key for entry in await self.entries(prefix, timeout)]

    async def delete(self, key: str, timeout: float | None = None) -> bool:
        return await self._run(lambda scripts: scripts.delete(key, timeout))

    async def close(self) -> None:
        await asyncio.to_thread(self._dialer.drain().join)

    async def abort(self) -> None:
        await asyncio.to_thread(self._dialer.abort().join)

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _run(
        self, begin: Callable[[Scripts], Script[_Result]], sent: object = None
    ) -> _Result:
        dialer = self._dialer
        scripts = await asyncio.to_thread(dialer.current) if dialer.must_dial else dialer.scripts
        script = begin(scripts)
        try:
            if isinstance(sent, Mapping) and _packs_slowly(sent):
                await self._perform(scripts.link, await asyncio.to_thread(script.__next__))
            while True:
                await self._perform(scripts.link, next(script))
        except StopIteration as end:
            result: _Result = end.value
            return result

    async def _perform(self, link: Link, step: Step) -> None:
        operation = step.operation
        loop = asyncio.get_running_loop()
        done = loop.create_future()

        def wake() -> None:
            try:
                loop.call_soon_threadsafe(done.set_result, None)
            except RuntimeError:
                pass  # The event loop has been closed, so nobody waits.

        if link.memory.gpu.is_used and any(map(is_pending, operation.items)):
            await asyncio.to_thread(await_written, operation.items)
        operation.on_done = wake
        try:
            link.start(operation)
            for seconds in link.waits(*step):
                await asyncio.wait([done], timeout=seconds)
                if operation.is_done:
                    return
            link.time_out(operation, step.timeout)
        finally:
            if not operation.is_done:
                link.give_up(operation)


def _packs_slowly(tensors: Mapping[str, object]) -> bool:
    # A GPU's copy is only enqueued, and has to follow the stream that is current on this thread.
    is_large = sum(map(_elements, tensors.values())) > _INLINE_ELEMENTS
    return is_large and not any(map(is_on_gpu, tensors.values()))


def _elements(tensor: object) -> int:
    try:
        return math.prod(getattr(tensor, "shape", ()))
    except (RuntimeError, TypeError):
        return 0  # It has no plain shape, and will be refused by name.
