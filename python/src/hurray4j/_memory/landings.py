"""Private memory for the buffers that arrive in data frames."""

from collections import deque
from collections.abc import Callable

from .._protocol.buffers import Bytes
from .budget import Budget, Charge
from .regions import Region, address_of, private_bytes

# The kernel takes half as long to clear new pages as a socket takes to fill them. So the process
# keeps the last buffer of these sizes that was dropped, until a connection is next trimmed.
_RECYCLED_SIZES = range(1 << 20, (256 << 20) + 1)
_SPARE: deque[Bytes] = deque(maxlen=1)


class _Owner:
    """Keeps a buffer's memory and its charge."""

    __slots__ = ("storage", "charge", "_recycle")

    def __init__(self, storage: Bytes, charge: Charge, recycle: Callable[[Bytes], None]) -> None:
        self.storage, self._recycle = storage, recycle
        self.charge: Charge | None = charge

    def __del__(self) -> None:
        self._recycle(self.storage)


class Landing:
    """Collects a buffer's data frames, and charges for them as they arrive."""

    def __init__(self, budget: Budget, storage: Bytes, recycle: Callable[[Bytes], None]) -> None:
        self._budget, self._charge = budget, Charge(budget)
        owner = _Owner(storage, self._charge, recycle)
        self._buffer = Region(address_of(storage), storage.size, owner).as_array()
        self.unfilled = self._buffer.data

    def advance(self, size: int) -> None:
        self._budget.take(self._charge, size)
        self.unfilled = self.unfilled[size:]

    def finish(self) -> Bytes:
        return self._buffer


class Landings:
    """Makes the landings of one connection."""

    # Finalizers use these, so they must outlive the module's globals when the interpreter exits.
    _spare, _sizes = _SPARE, _RECYCLED_SIZES

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._is_closed = False

    def open(self, size: int) -> Landing:
        self._budget.check_size("the buffer", size)
        storage = self._take_spare(size) if size in self._sizes else None
        storage = private_bytes(size) if storage is None else storage
        return Landing(self._budget, storage, self._recycle)

    def trim(self) -> None:
        self._spare.clear()

    def close(self) -> None:
        self._is_closed = True
        self.trim()

    def _take_spare(self, size: int) -> Bytes | None:
        try:
            spare = self._spare.pop()
        except IndexError:
            return None
        return spare if spare.size == size else None

    def _recycle(self, storage: Bytes) -> None:
        if storage.size in self._sizes and not self._is_closed:
            self._spare.append(storage)


def take_over(buffer: Bytes) -> Bytes:
    """Returns a buffer that no peer and no budget has a claim on: a copy, unless it is a large one
    that has come in data frames, and which the caller must be alone in having."""
    owner = buffer.base.owner if isinstance(buffer.base, Region) else None
    if isinstance(owner, _Owner) and buffer.size >= _RECYCLED_SIZES.start:
        owner.charge = None
        return buffer
    return buffer.copy()
