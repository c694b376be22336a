"""Limits the bytes that a client or a server holds."""

import os
import threading
from collections import deque
from pathlib import Path

from ..errors import refusal

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def half_of_memory() -> int:
    """Returns half of the machine's memory, or of the container's if that is less."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        try:
            sizes.append(int(Path(path).read_text()))
        except (OSError, ValueError):
            pass  # There is no such controller, or its limit is "max".
    return min(sizes) // 2


class Budget:
    """`limit` bounds all charges together, and `largest` any one tensor or segment."""

    def __init__(self, limit: int, largest: int | None = None) -> None:
        self._limit, self._largest = limit, largest
        self._lock = threading.Lock()
        self._used = 0
        self.refunds: deque[int] = deque()

    def check_size(self, subject: str, size: int) -> None:
        if self._largest is not None and size > self._largest:
            text = f"{subject} has {size} bytes, and max_bytes is {self._largest}"
            raise refusal("NO_ROOM", text)
        if size > self._limit:
            text = f"{subject} has {size} bytes, and max_held_bytes is {self._limit}"
            raise refusal("NO_ROOM", text)

    def take(self, size: int) -> None:
        with self._lock:
            while self.refunds:
                self._used -= self.refunds.popleft()
            free = self._limit - self._used
            if size > free:
                text = f"{size} bytes are wanted, and {free} of max_held_bytes are free"
                raise refusal("NO_ROOM", text)
            self._used += size


class Charge:
    """Bytes that count against a budget until nothing refers to this object."""

    __slots__ = ("_budget", "_size", "__weakref__")

    def __init__(self, budget: Budget, size: int = 0) -> None:
        self._budget, self._size = budget, 0
        self.grow(size)

    def grow(self, size: int) -> None:
        self._budget.take(size)
        self._size += size

    def __del__(self) -> None:
        if self._size:
            self._budget.refunds.append(self._size)
