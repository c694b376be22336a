"""A store for a Python server."""

import bisect
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy

from ._marshal import packing
from ._marshal.unpacking import take_received
from ._protocol.buffers import Incoming
from .errors import quote, refusal
from .tensor import Tensor

# What the objects that hold one tensor take, beside its key, its descriptor and its buffer.
_OVERHEAD_BYTES = 512


class Store:
    """Keeps tensors by key for a Server, which then takes puts and the store's operations.

    It holds a private copy of each tensor, and copies that into a client's pool for each fetch.
    When `max_bytes` would be passed it refuses, and the earlier values stay. Any thread may use it.
    """

    def __init__(self, max_bytes: int = 1 << 30) -> None:
        self.max_bytes = max_bytes
        self._lock = threading.Lock()
        self._tensors: dict[str, Incoming] = {}
        self._keys: list[str] = []  # The order of code points is that of UTF-8 bytes too.
        self._used_bytes = 0
        self._waiters: dict[str, list[Callable[[], None]]] = {}

    @property
    def used_bytes(self) -> int:
        return self._used_bytes

    def put(self, key: str, tensor: Any) -> None:
        self.put_all({key: tensor})

    def put_all(self, tensors: Mapping[str, Any]) -> None:
        """Replaces all these keys at one moment, or none."""
        for key in tensors:
            packing.check_text("a key", key)
            key.encode()
        stored = {}
        for key, (descriptor, body) in packing.pack_all(None, tensors, True).items():
            assert isinstance(body, memoryview)
            stored[key] = Incoming(descriptor, numpy.frombuffer(body, numpy.uint8), True)
        self._replace(stored)

    def fetch(self, key: str) -> Tensor:
        """Returns a copy of the tensor under `key`."""
        descriptor, buffer = self._get(key)[:2]
        return take_received({key: Incoming(descriptor, buffer.copy(), True)})[key]

    def keys(self, prefix: str = "") -> list[str]:
        return list(self._select(prefix))

    def delete(self, key: str) -> None:
        with self._lock:
            self._used_bytes -= _cost(key, self._get(key))
            del self._tensors[key]
            del self._keys[bisect.bisect_left(self._keys, key)]

    def _get(self, key: str) -> Incoming:
        tensor = self._tensors.get(key)
        if tensor is None:
            raise refusal("UNKNOWN_TENSOR", f"there is no tensor {quote(key)}")
        return tensor

    def _select(
        self, prefix: str, after: str | None = None, count: int | None = None
    ) -> dict[str, Incoming]:
        """Returns one version of up to `count` tensors, in the order of their keys."""
        with self._lock:
            keys = itertools.islice(self._keys_from(prefix, after), count)
            return {key: self._tensors[key] for key in keys}

    def _keys_from(self, prefix: str, after: str | None) -> Iterator[str]:
        index = bisect.bisect_left(self._keys, prefix)
        if after is not None:
            index = max(index, bisect.bisect_right(self._keys, after))
        while index < len(self._keys) and self._keys[index].startswith(prefix):
            yield self._keys[index]
            index += 1

    def _replace(self, tensors: Mapping[str, Incoming]) -> None:
        self._growth(tensors)  # Refuses before anything is copied.
        copies = {key: t._replace(buffer=t.buffer.copy()) for key, t in tensors.items()}
        with self._lock:
            self._used_bytes += self._growth(copies)
            for key in copies.keys() - self._tensors.keys():
                bisect.insort(self._keys, key)
            self._tensors.update(copies)
            waiters = [waiter for key in copies for waiter in self._waiters.pop(key, ())]
        for waiter in waiters:
            waiter()

    def _growth(self, tensors: Mapping[str, Incoming]) -> int:
        growth = sum(_cost(k, t) - _cost(k, self._tensors.get(k)) for k, t in tensors.items())
        free = self.max_bytes - self._used_bytes
        if growth > free:
            raise refusal("NO_ROOM", f"{growth} bytes are wanted, and the store has {free} free")
        return growth

    def _when_present(self, key: str, waiter: Callable[[], None]) -> None:
        with self._lock:
            if key not in self._tensors:
                self._waiters.setdefault(key, []).append(waiter)
                return
        waiter()

    def _stop_waiting(self, key: str, waiter: Callable[[], None]) -> None:
        with self._lock:
            others = [other for other in self._waiters.pop(key, ()) if other is not waiter]
            if others:
                self._waiters[key] = others


def _cost(key: str, tensor: Incoming | None) -> int:
    if tensor is None:
        return 0
    return len(key) + len(tensor.descriptor.encoded) + tensor.buffer.size + _OVERHEAD_BYTES
