"""Pooled memory that the user fills, and that is then sent without a copy."""

import threading
import weakref

from .._protocol.buffers import Bytes
from .forks import FORKS
from .host_pool import HostBlock
from .regions import Region
from .written_pages import may_be_written


class _Allocation:
    """A block, and the mapping through which the user reaches it."""

    __slots__ = ("block", "alias", "_table", "__weakref__")

    def __init__(self, block: HostBlock, table: "Allocations") -> None:
        # The table must see each fork, even once the connection has gone.
        self.block, self._table = block, table
        self.alias = block.segment.mapping.alias(block.offset, block.size)
        if not block.is_zeroed:
            self.alias.populate()

    def freeze(self) -> None:
        """Keeps the user's later writes out of the block. The user's arrays still show them."""
        if not self.alias.is_private:
            assert self.block.segment.file is not None
            self.alias.make_private(self.block.segment.file.fd, self.block.offset)


class Allocations:
    """The live allocations of one pool, by address."""

    def __init__(self) -> None:
        self.live: weakref.WeakValueDictionary[int, _Allocation] = weakref.WeakValueDictionary()
        # A second freeze would lose what was written since the first.
        self._lock = threading.RLock()
        FORKS.register(self)

    def open(self, block: HostBlock, size: int) -> Bytes:
        with self._lock:
            allocation = _Allocation(block, self)
            self.live[allocation.alias.address] = allocation
            FORKS.hold(FORKS.epoch, block)  # Another thread may be about to fork.
        return Region(allocation.alias.address, size, allocation).as_array()

    def freeze(self, address: int) -> HostBlock | None:
        """Returns the block of the allocation at `address`, if it holds what the user sees."""
        allocation = self.live.get(address)
        if allocation is None:
            return None
        with self._lock:
            if not allocation.alias.is_private:
                allocation.freeze()
                return allocation.block
        return None if may_be_written(address, allocation.alias.size) else allocation.block

    def before_fork(self) -> None:
        """Gives a parent and its child separate copies, as a fork does with other memory."""
        with self._lock:
            for allocation in list(self.live.values()):
                allocation.freeze()
                FORKS.hold(FORKS.epoch, allocation.block)

    def after_fork_in_child(self) -> None:
        self._lock = threading.RLock()
        self.before_fork()
