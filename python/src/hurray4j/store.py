"""A store for a Python server."""

import bisect
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy

from ._marshal import packing
from ._marshal.unpacking import take_received
from ._memory.landings import take_over
from ._protocol.buffers import Incoming
from ._versions import Versions, next_version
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
        self._versions = Versions()
        # Each waiter, and whether a change with a version, to keys in order, ends its wait.
        self._waiters: dict[Callable[[], None], Callable[[int, list[str]], bool]] = {}

    @property
    def used_bytes(self) -> int:
        return self._used_bytes

    def put(self, key: str, tensor: Any) -> None:
        self.put_all({key: tensor})

    def put_all(self, tensors: Mapping[str, Any], *, replace: str | None = None) -> None:
        """Replaces all these keys at one moment, or none.

        At that moment, the other keys that start with `replace` are deleted.
        """
        for key in tensors:
            packing.check_text("a key", key)
            key.encode()
        stored = {}
        for key, (descriptor, body) in packing.pack_all(None, tensors, True).items():
            assert isinstance(body, memoryview)
            stored[key] = Incoming(descriptor, numpy.frombuffer(body, numpy.uint8), True)
        self._update(stored, replace)

    def fetch(self, key: str) -> Tensor:
        """Returns a copy of the tensor under `key`."""
        descriptor, buffer = self._get(key)[:2]
        return take_received({key: Incoming(descriptor, buffer.copy(), True)})[key]

    def keys(self, prefix: str = "") -> list[str]:
        return list(self._select(prefix))

    def delete(self, key: str) -> bool:
        """Deletes a key, and returns whether it was there."""
        with self._lock:
            if key not in self._tensors:
                return False
            woken = self._commit({}, [key])
        for waiter in woken:
            waiter()
        return True

    def _get(self, key: str) -> Incoming:
        tensor = self._tensors.get(key)
        if tensor is None:
            raise refusal("UNKNOWN_TENSOR", f"there is no tensor {quote(key)}")
        return tensor

    def _select(
        self, prefix: str, after: str | None = None, count: int | None = None
    ) -> dict[str, Incoming]:
        """Returns up to `count` tensors, in the order of their keys."""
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

    def _snapshot(self, prefix: str) -> tuple[dict[str, Incoming], int]:
        """Returns the tensors with a prefix, and its version."""
        with self._lock:
            found = {key: self._tensors[key] for key in self._keys_from(prefix, None)}
            return found, self._versions.of(prefix, found)

    def _update(self, tensors: Mapping[str, Incoming], replace: str | None = None) -> int:
        """Stores copies, deletes the other keys with the prefix, and returns their number."""
        with self._lock:  # Refuses before anything is copied.
            self._growth(tensors, self._displaced(tensors, replace))
        copies = {key: t._replace(buffer=take_over(t.buffer)) for key, t in tensors.items()}
        with self._lock:
            deleted = self._displaced(copies, replace)
            woken = self._commit(copies, deleted)
        for waiter in woken:
            waiter()
        return len(deleted)

    def _displaced(self, tensors: Mapping[str, Incoming], prefix: str | None) -> list[str]:
        keys = () if prefix is None else self._keys_from(prefix, None)
        return [key for key in keys if key not in tensors]

    def _commit(self, tensors: dict[str, Incoming], deleted: list[str]) -> list[Callable[[], None]]:
        """Returns the waiters that the caller is to call, once it has released the lock."""
        self._used_bytes += self._growth(tensors, deleted)
        version = next_version()
        for key in reversed(deleted):
            at = bisect.bisect_left(self._keys, key)
            del self._tensors[key], self._keys[at]
            self._versions.on_delete(key, self._keys[max(0, at - 1) : at + 1], version)
        for key in tensors:
            if key not in self._tensors:
                bisect.insort(self._keys, key)
            self._versions.on_put(key, version)
        self._tensors.update(tensors)
        changed = sorted([*tensors, *deleted]) if self._waiters else []
        woken = [waiter for waiter, is_over in self._waiters.items() if is_over(version, changed)]
        for waiter in woken:
            del self._waiters[waiter]
        return woken

    def _growth(self, tensors: Mapping[str, Incoming], deleted: list[str]) -> int:
        growth = sum(_cost(key, tensor) for key, tensor in tensors.items())
        growth -= sum(_cost(key, self._tensors.get(key)) for key in (*tensors, *deleted))
        free = self.max_bytes - self._used_bytes
        if growth > max(0, free):
            raise refusal("NO_ROOM", f"{growth} bytes are wanted, and the store has {free} free")
        return growth

    def _when_present(self, key: str, waiter: Callable[[], None]) -> None:
        with self._lock:
            if key not in self._tensors:
                self._waiters[waiter] = lambda version, changed: key in self._tensors
                return
        waiter()

    def _when_newer(self, prefix: str, newer_than: int, waiter: Callable[[], None]) -> None:
        def is_over(version: int, changed: list[str]) -> bool:
            at = bisect.bisect_left(changed, prefix)
            return version > newer_than and at < len(changed) and changed[at].startswith(prefix)

        with self._lock:
            if self._versions.of(prefix, self._keys_from(prefix, None)) <= newer_than:
                self._waiters[waiter] = is_over
                return
        waiter()

    def _stop_waiting(self, waiter: Callable[[], None]) -> None:
        with self._lock:
            self._waiters.pop(waiter, None)


def _cost(key: str, tensor: Incoming | None) -> int:
    if tensor is None:
        return 0
    return len(key) + len(tensor.descriptor.encoded) + tensor.buffer.size + _OVERHEAD_BYTES
