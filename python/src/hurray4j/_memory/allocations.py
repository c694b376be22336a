"""Pooled memory that the user fills, and that is then sent without a copy."""

import threading
import weakref

from .._protocol.buffers import Bytes
from .forks import SharedRegion
from .pool import Block
from .written_pages import may_be_written


class _Allocation:
    """A block, and the mapping through which the user reaches it."""

    __slots__ = ("block", "alias", "is_frozen", "__weakref__")

    def __init__(self, block: Block) -> None:
        self.block = block
        self.alias = block.segment.mapping.alias(block.offset, block.size)
        self.is_frozen = False
        if not block.is_zeroed:
            self.alias.populate()

    def freeze(self) -> None:
        """Keeps the user's later writes out of the block. The user's arrays still show them."""
        if not self.is_frozen:
            assert self.block.segment.fd is not None
            self.alias.make_private(self.block.segment.fd, self.block.offset)
            self.is_frozen = True


class Allocations:
    """The live allocations of one pool, by address."""

    def __init__(self) -> None:
        self.live: dict[int, weakref.ref[_Allocation]] = {}
        # A second freeze would lose what was written since the first.
        self._lock = threading.RLock()

    def open(self, block: Block, size: int) -> Bytes:
        allocation = _Allocation(block)
        address, live = allocation.alias.address, self.live
        # The callback runs before the alias is unmapped, and so before its address can be reused.
        live[address] = weakref.ref(allocation, lambda _: live.pop(address, None))
        return SharedRegion(address, size, allocation, lambda _: None).as_array()

    def freeze(self, address: int) -> Block | None:
        """Returns the block of the allocation at `address`, if it holds what the user sees."""
        reference = self.live.get(address)
        allocation = reference() if reference else None
        if allocation is None:
            return None
        with self._lock:
            if not allocation.is_frozen:
                allocation.freeze()
                return allocation.block
        return None if may_be_written(address, allocation.alias.size) else allocation.block

    def freeze_all(self) -> None:
        """Gives a parent and its child separate copies, as a fork does with other memory."""
        with self._lock:
            for reference in self.live.copy().values():
                if allocation := reference():
                    allocation.freeze()

    def freeze_all_in_child(self) -> None:
        self._lock = threading.RLock()
        self.freeze_all()
