"""Pooled memory that the user fills, and that is then sent without a copy."""

import weakref

from .._protocol.buffers import Bytes
from .forks import SharedRegion
from .pool import Block


class _Allocation:
    """A block, and the mapping through which the user reaches it."""

    __slots__ = ("block", "alias", "__weakref__")

    def __init__(self, block: Block) -> None:
        self.block = block
        self.alias = block.segment.mapping.alias(block.offset, block.size)

    def freeze(self) -> None:
        """Keeps the user's later writes out of the block. The user's arrays still show them."""
        assert self.block.segment.fd is not None
        self.alias.make_private(self.block.segment.fd, self.block.offset)


class Allocations:
    """The allocations whose writes still reach the pool, by address."""

    def __init__(self) -> None:
        self._writable: dict[int, weakref.ref[_Allocation]] = {}

    def __bool__(self) -> bool:
        return bool(self._writable)

    def open(self, block: Block, size: int) -> Bytes:
        allocation = _Allocation(block)
        address, writable = allocation.alias.address, self._writable
        # The callback runs before the alias is unmapped, and so before its address can be reused.
        writable[address] = weakref.ref(allocation, lambda _: writable.pop(address, None))
        return SharedRegion(address, size, allocation).as_array()

    def freeze(self, address: int) -> Block | None:
        """Returns the block that the user has filled at `address`, if that is its first send."""
        reference = self._writable.pop(address, None)
        allocation = reference() if reference else None
        if allocation is None:
            return None
        allocation.freeze()
        return allocation.block

    def freeze_all(self) -> None:
        """Gives a parent and its child separate copies, as a fork does with other memory."""
        for address in self._writable.copy():
            self.freeze(address)
