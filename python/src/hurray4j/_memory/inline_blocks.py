"""Private memory for the buffers of inline messages."""

import sys
from ctypes import addressof, c_char

from .budget import Budget, Charge

_ALIGNMENT = 64


class _Block(bytearray):
    __slots__ = ("charge", "start")
    charge: Charge
    start: int


class InlineBlocks:
    """Reuses the last block once no array refers to it, which is so for most repeated calls."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._last: _Block | None = None
        self._target = memoryview(b"")
        self._references_when_free = self._largest = 0

    def copy_in(self, data: memoryview, largest: int) -> tuple[bytearray, int]:
        """Implements the protocol's `Memory.copy_in`."""
        block = self._last
        if (
            block is None
            or len(data) != len(self._target)
            or largest != self._largest
            or sys.getrefcount(block) != self._references_when_free
        ):
            block = None
            self.drop()
            self._budget.check_size("the buffer", largest)
            block = self._allocate(len(data))
            self._references_when_free, self._largest = sys.getrefcount(block), largest
        self._target[:] = data
        return block, block.start

    def drop(self) -> None:
        """Lets the last block go when its arrays do."""
        self._last, self._target = None, memoryview(b"")

    def _allocate(self, size: int) -> _Block:
        charge = Charge(self._budget, size)
        block = self._last = _Block(size + _ALIGNMENT)
        block.charge, block.start = charge, -addressof(c_char.from_buffer(block)) % _ALIGNMENT
        self._target = memoryview(block)[block.start : block.start + size]
        return block
