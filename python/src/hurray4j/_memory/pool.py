"""The shared memory that one connection lends to its peer, and shows to no other."""

import bisect
import threading
import time
from collections import deque

from ..errors import HurrayError, refusal
from . import libc
from .budget import Budget
from .lent_segment import LentSegment
from .libc import PAGE, Mapping
from .regions import Region

IDLE_SECONDS = 30.0

_MIB = 1 << 20
_MAX_SEGMENTS = 1024
_SMALLEST_SEGMENT = 4 * _MIB
_LARGEST_GROWTH = 256 * _MIB
_IDLE_BYTES_KEPT_ON_GROWTH = 64 * _MIB
# Blocks up to this size have segments of their own, so that they never keep a large one in use.
_SMALL_BLOCK = _MIB


class PoolSegment(LentSegment):
    """A sealed memfd, with the only mapping through which it can be written."""

    def __init__(self, segment_id: int, size: int, for_small_blocks: bool, budget: Budget) -> None:
        super().__init__(segment_id, size, budget)
        self.for_small_blocks = for_small_blocks
        self.fd = libc.create_memfd(size)
        self.keeps_fd = libc.may_keep(self.fd)
        self.mapping = Mapping.shared(self.fd, size)
        libc.add_seals(self.fd, libc.SEGMENT_SEALS)
        self.bytes = Region(self.mapping.address, size, self.mapping).as_array()
        self.untouched_from = 0


class Block:
    """Whole pages of a segment, which go back to the pool when nothing refers to them."""

    __slots__ = ("segment", "segment_id", "offset", "size", "is_zeroed", "_returned")
    locator_fields = b""

    def __init__(
        self, segment: PoolSegment, offset: int, size: int, returned: deque[tuple[int, int, int]]
    ) -> None:
        self.segment, self.segment_id, self.offset, self.size = segment, segment.id, offset, size
        self._returned = returned
        self.is_zeroed = offset >= segment.untouched_from
        if offset + size > segment.untouched_from:
            segment.untouched_from = offset + size
        segment.idle_since = None

    def __del__(self) -> None:
        self._returned.append((self.segment_id, self.offset, self.size))


class Pool:
    """Any thread may take blocks. `retired` gets the id of each sent segment that is dropped."""

    def __init__(self, budget: Budget) -> None:
        self.retired: deque[int] = deque()
        self._budget = budget
        self._lock = threading.Lock()
        self._by_size: list[PoolSegment] = []
        self._by_id: dict[int, PoolSegment] = {}
        self._returned: deque[tuple[int, int, int]] = deque()
        self._last_id = 0
        self._is_closed = False

    def take(self, size: int) -> Block | None:
        """Returns None if the system gives no more shared memory. Raises NO_ROOM at our limit."""
        with self._lock:
            block = None if self._is_closed else self._take(-(-size // PAGE) * PAGE)
        return None if self._is_closed else block

    def trim(self) -> None:
        """Drops the segments that have been unused for IDLE_SECONDS, unless the pool is busy."""
        if not self._lock.acquire(blocking=False):
            return
        try:
            self._take_back()
            now = time.monotonic()
            for segment in self._unused():
                if segment.idle_since is None:
                    segment.idle_since = now
                elif now - segment.idle_since >= IDLE_SECONDS:
                    self._drop(segment)
        finally:
            self._lock.release()

    def close(self) -> None:
        """Ends all reuse, since the peer may go on reading what it was lent.

        It takes no lock: in a forked child or a signal handler, the holder would never let go.
        """
        self._is_closed = True
        self._by_size, self._by_id = [], {}

    def _take(self, size: int) -> Block | None:
        returned = self._returned
        if returned and returned[-1][2] == size:
            # The same sizes come again and again, and the last block is still in the caches.
            segment_id, offset, found = last = returned.pop()
            if found == size and (reused := self._by_id.get(segment_id)):
                return Block(reused, offset, size, returned)
            returned.append(last)
        self._take_back()
        is_small = size <= _SMALL_BLOCK
        for segment in self._by_size:
            if segment.for_small_blocks == is_small:
                start = segment.free.take(size)
                if start is not None:
                    return Block(segment, start, size, returned)
        try:
            segment = self._grow(size, is_small)
        except OSError:
            return None
        segment.free.take(size)
        return Block(segment, 0, size, returned)

    def _take_back(self) -> None:
        while self._returned:
            segment_id, offset, size = self._returned.popleft()
            if segment := self._by_id.get(segment_id):
                segment.free.give_back(offset, size)

    def _unused(self) -> list[PoolSegment]:
        return [segment for segment in self._by_size if segment.free.is_whole]

    def _grow(self, size: int, is_small: bool) -> PoolSegment:
        self._drop_unused(_IDLE_BYTES_KEPT_ON_GROWTH)
        # Growing by a quarter keeps the thousands of tensors of a checkpoint in a few segments.
        held = sum(s.size for s in self._by_size if s.for_small_blocks == is_small)
        roomy = max(size, _SMALLEST_SEGMENT, min(libc.whole_pages(held // 4), _LARGEST_GROWTH))
        try:
            return self._add(roomy, is_small)
        except HurrayError:
            self._drop_unused(0)
        return self._add(size, is_small)

    def _add(self, size: int, is_small: bool) -> PoolSegment:
        if len(self._by_id) == _MAX_SEGMENTS:
            raise refusal("NO_ROOM", f"the peer holds tensors in all {_MAX_SEGMENTS} segments")
        self._last_id += 1
        segment = PoolSegment(self._last_id, size, is_small, self._budget)
        bisect.insort(self._by_size, segment, key=lambda other: other.size)
        self._by_id[segment.id] = segment
        return segment

    def _drop_unused(self, bytes_to_keep: int) -> None:
        for segment in self._unused():
            bytes_to_keep -= segment.size
            if bytes_to_keep < 0:
                self._drop(segment)

    def _drop(self, segment: PoolSegment) -> None:
        self._by_size = [other for other in self._by_size if other is not segment]
        self._by_id.pop(segment.id, None)
        if segment.is_sent:
            self.retired.append(segment.id)
