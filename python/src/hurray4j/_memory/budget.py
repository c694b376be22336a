"""Limits the bytes that a client or a server holds."""

import threading
import weakref
from collections import deque

from ..errors import refusal
from . import limits
from .idle import IDLE

_CACHED_CHARGES = 64


def half_of_memory() -> int:
    """Returns half of the machine's memory, or of the cgroup's limit if that is less."""
    return limits.memory_bytes() // 2


class Budget:
    """`limit` bounds all charges together, and `largest` any one tensor or segment."""

    def __init__(self, limit: int, largest: int | None = None) -> None:
        self.limit, self._largest = limit, largest
        # Until this time, on the monotonic clock, no pool waits for room to come free.
        self.is_full_until = 0.0
        self._lock = threading.RLock()
        self._sizes: dict[weakref.ref[Charge], int] = {}
        self._ended: deque[weakref.ref[Charge]] = deque()
        self._cached: deque[Charge] = deque(maxlen=_CACHED_CHARGES)
        # The sum of the sizes. It is counted again after an update that was interrupted.
        self._used = 0
        self._last_begun = self._last_finished = 0

    @property
    def free_bytes(self) -> int:
        self._cached.clear()
        return self._update(None, 0)

    def cache(self, charge: "Charge") -> None:
        """Keeps a charge that is likely to be needed again, until its bytes are wanted."""
        self._cached.append(charge)

    def check_size(self, subject: str, size: int) -> None:
        if self._largest is not None and size > self._largest:
            text = f"{subject} has {size} bytes, and max_bytes is {self._largest}"
            raise refusal("NO_ROOM", text)
        if size > self.limit:
            text = f"{subject} has {size} bytes, and max_held_bytes is {self.limit}"
            raise refusal("NO_ROOM", text)

    def take(self, charge: "Charge", size: int) -> None:
        """Adds to a charge, at the cost of idle segments if need be, or raises NO_ROOM."""
        may_evict = size <= self.limit
        while (free := self._update(charge, size)) < size:
            if self._cached:
                self._cached.clear()
            elif may_evict:
                may_evict = IDLE.free(self, size - free)
            else:
                text = f"{size} bytes are wanted, and {free} of max_held_bytes are free"
                raise refusal("NO_ROOM", text)

    def _update(self, charge: "Charge | None", size: int) -> int:
        """Charges `size` bytes if they are free, and returns how many were."""
        with self._lock:
            is_exact = self._last_finished == self._last_begun
            number = self._last_begun = self._last_begun + 1
            sizes, ended = self._sizes, self._ended
            while ended:
                self._used -= sizes.pop(ended.popleft(), 0)
            if not is_exact:
                for reference in [reference for reference in list(sizes) if reference() is None]:
                    sizes.pop(reference, 0)
                self._used = sum(sizes.values())
            free = self.limit - self._used
            if charge is not None and size <= free:
                # A charge that grows keeps its first key, since live references compare equal.
                key = weakref.ref(charge, ended.append)
                sizes[key] = sizes.get(key, 0) + size
                self._used += size
            self._last_finished = number
            return free


class Charge:
    """Bytes that count against a budget until nothing refers to this object."""

    __slots__ = ("__weakref__",)

    def __init__(self, budget: Budget, size: int = 0) -> None:
        if size:
            budget.take(self, size)
