"""A pool of shared memory on the host."""

import functools
import itertools
from collections import deque
from collections.abc import Callable

from . import libc, limits
from .budget import Budget
from .lent_segment import Block, LentSegment
from .libc import File, Mapping
from .pool import Pool, Sizing
from .regions import Region


class HostSegment(LentSegment):
    """A sealed memfd, with the only mapping through which it can be written."""

    def __init__(self, segment_id: int, size: int, budget: Budget) -> None:
        super().__init__(segment_id, size, budget)
        self.file = File(libc.create_memfd(size))
        self.keeps_file = libc.may_keep(self.file.fd)
        self.mapping = Mapping.shared(self.file.fd, size)
        libc.add_seals(self.file.fd, libc.SEGMENT_SEALS)
        self.bytes = Region(self.mapping.address, size, self.mapping).as_array()


HostBlock = Block[HostSegment]


def host_pool(budget: Budget, retired: deque[int], notify: Callable[[], None]) -> Pool[HostSegment]:
    return Pool(budget, None, _sizing(), HostSegment, itertools.count(1), retired, notify)


@functools.cache
def _sizing() -> Sizing:
    return Sizing(4 << 20, 256 << 20, idle_bytes=min(1 << 30, limits.memory_bytes() // 16))
