"""The idle segments of all pools in the process, which any of them gives up when room is needed."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Protocol


class Holder(Protocol):
    """A pool. Its segments count against `budget`, and lie on `device`, or None for the host."""

    @property
    def budget(self) -> object:
        ...

    @property
    def device(self) -> object:
        ...

    def idle_segments(self) -> list[Any]:
        ...

    def drop(self, segment: Any) -> None:
        ...


class IdleMemory:
    """`lock` guards every pool, so that one can evict from another. Nothing waits under it."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self.lock = threading.RLock()
        self._pools: weakref.WeakSet[Holder] = weakref.WeakSet()

    def add(self, pool: Holder) -> None:
        with self.lock:
            self._pools.add(pool)

    def free(self, budget: object, size: int) -> bool:
        """Evicts about `size` bytes that count against `budget`. Returns whether there were any."""
        return self._evict(lambda pool: pool.budget is budget, lambda idle: size)

    def shrink(self, device: object, kept_bytes: int) -> None:
        """Evicts until no more than `kept_bytes` are idle on `device`."""
        self._evict(lambda pool: pool.device is device, lambda idle: idle - kept_bytes)

    def _evict(self, is_source: Callable[[Holder], bool], excess: Callable[[int], int]) -> bool:
        """Drops the least recently used first."""
        with self.lock:
            pools = filter(is_source, list(self._pools))
            idle = [(segment, pool) for pool in pools for segment in pool.idle_segments()]
            wanted = excess(sum(segment.size for segment, _ in idle))
            for segment, pool in sorted(idle, key=lambda pair: pair[0].used_at):
                if wanted <= 0:
                    break
                pool.drop(segment)
                wanted -= segment.size
        return bool(idle)


IDLE = IdleMemory()
