"""The memory that one connection lends to its peer and shows to no other, on the host or a GPU."""

import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple

from ..errors import HurrayError, refusal
from .budget import Budget
from .free_ranges import FreeRanges
from .idle import IDLE
from .lent_segment import Block, Segment
from .libc import PAGE

IDLE_SECONDS = 30.0

_MIB = 1 << 20
_MAX_SEGMENTS = 1024
# Blocks up to this size have segments of their own, so that they never keep a large one in use.
_SMALL_BLOCK = _MIB
_OUTGROWN_BYTES_KEPT = 64 * _MIB
# A peer that has just dropped a tensor may not have told us yet, so a full budget is retried.
_PATIENCE_SECONDS, _RETRY_SECONDS = 0.25, 0.002


class Sizing(NamedTuple):
    """The pool grows by `smallest` to `largest_growth` bytes, unless one block needs more. When it
    does, the process's idle segments on the same device are cut down to `idle_bytes`."""

    smallest: int
    largest_growth: int
    idle_bytes: int


class Pool(Generic[Segment]):
    """Any thread may take blocks. The id of each sent segment that is dropped is put in `retired`,
    and `notify` is called.

    `_taken` is the record of what is in use, and changes in single steps. If a KeyboardInterrupt
    leaves the segments' free ranges half updated, they are derived from it again.
    """

    def __init__(
        self,
        budget: Budget,
        device: object,
        sizing: Sizing,
        create: Callable[[int, int, Budget], Segment],
        ids: Iterator[int],
        retired: deque[int],
        notify: Callable[[], None],
    ) -> None:
        self.budget, self.device = budget, device
        self._sizing, self._create, self._ids = sizing, create, ids
        self._retired, self._notify = retired, notify
        self._segments: list[Segment] = []  # The smallest first.
        self._taken: dict[weakref.ref[Block[Segment]], tuple[Segment, int, int]] = {}
        self._returned: deque[weakref.ref[Block[Segment]]] = deque()
        self._is_busy = self._is_damaged = self._is_closed = False
        IDLE.add(self)

    def take(self, size: int, may_wait: bool = False) -> Block[Segment] | None:
        """Returns None if the pool is closed, or the system gives no more shared memory. Raises
        NO_ROOM at our limit or the device's."""
        size = -(-size // PAGE) * PAGE
        deadline = None
        while True:
            try:
                return self._cut(size, None) or self._grow(size)
            except HurrayError as error:
                now, budget = time.monotonic(), self.budget
                is_hopeless = size > budget.limit or now < budget.is_full_until
                if not may_wait or is_hopeless or error.code != "NO_ROOM":
                    raise
                deadline = deadline or now + _PATIENCE_SECONDS
                if now >= deadline:
                    budget.is_full_until = now + 10 * _PATIENCE_SECONDS
                    raise
            time.sleep(_RETRY_SECONDS)

    def trim(self) -> None:
        """Drops the segments that have been unused for IDLE_SECONDS."""
        with IDLE.lock:
            now, idle = time.monotonic(), set(self.idle_segments())
            for segment in self._segments:
                if segment not in idle:
                    segment.used_at = now
                elif now - segment.used_at >= IDLE_SECONDS:
                    self.drop(segment)

    def close(self) -> None:
        """Ends all reuse, since the peer may go on reading what it was lent."""
        self._is_closed = True
        segments, self._segments, self._taken = self._segments, [], {}
        for segment in segments:
            if not segment.keeps_file:
                segment.file = None

    def idle_segments(self) -> list[Segment]:
        with IDLE.lock:
            if self._is_busy:
                return []
            self._cut(0, None)
            return [segment for segment in self._segments if segment.free.is_whole]

    def drop(self, segment: Segment) -> None:
        """Forgets a segment, unless it has come into use again."""
        with IDLE.lock:
            if self._is_busy or self._is_damaged or segment not in self._segments:
                return
            try:
                self._is_busy = True
                if not segment.free.is_whole:
                    return
                self._segments = [other for other in self._segments if other is not segment]
                if segment.is_sent:
                    self._retired.append(segment.id)
            finally:
                self._is_busy = False
        self._notify()

    def _cut(self, size: int, added: Segment | None) -> Block[Segment] | None:
        """Takes back what has been returned, and cuts a block, unless the size is 0."""
        with IDLE.lock:
            if self._is_busy:
                return None  # A finalizer or a signal handler has interrupted this very method.
            try:
                self._is_busy = True
                if self._is_damaged:
                    self._repair()
                self._is_damaged = True
                if added is not None:
                    self._segments = sorted([*self._segments, added], key=lambda s: s.size)
                block = None
                if place := self._find(size):
                    segment, offset, _ = place
                    block, segment.used_at = Block(segment, offset, size), time.monotonic()
                    self._taken[weakref.ref(block, self._returned.append)] = place
                self._is_damaged = False
            finally:
                self._is_busy = False
        if self._is_closed:
            self.close()
            return None
        return block

    def _find(self, size: int) -> tuple[Segment, int, int] | None:
        while self._returned:
            if place := self._taken.pop(self._returned.pop(), None):
                # The same sizes come again and again, and the last block is still in the caches.
                if place[2] == size:
                    return place
                place[0].free.give_back(place[1], place[2])
        is_small, largest = size <= _SMALL_BLOCK, max(self._sizing.largest_growth, 4 * size)
        for segment in self._segments if size else ():
            if segment.is_for_small_blocks == is_small and segment.size <= largest:
                offset = segment.free.take(size)
                if offset is not None:
                    return segment, offset, size
        return None

    def _repair(self) -> None:
        self._taken = {key: place for key, place in self._taken.items() if key() is not None}
        in_use: dict[Segment, list[tuple[int, int]]] = {}
        for segment, offset, size in self._taken.values():
            in_use.setdefault(segment, []).append((offset, size))
        for segment in self._segments:
            segment.free = FreeRanges(segment.size, in_use.get(segment, ()))

    def _grow(self, size: int) -> Block[Segment] | None:
        """Makes a segment without the lock, since a GPU's driver may take long."""
        with IDLE.lock:
            if self._is_closed or self._is_busy:
                return None
        spare = self._make_room(size)
        if len(self._segments) >= _MAX_SEGMENTS:
            raise refusal("NO_ROOM", f"the peer holds tensors in all {_MAX_SEGMENTS} segments")
        try:
            segment = self._create_segment(size, spare)
        except OSError:
            return None
        segment.is_for_small_blocks = size <= _SMALL_BLOCK
        return self._cut(size, segment)

    def _make_room(self, size: int) -> int:
        """Drops idle segments, and returns how much more than `size` the next should have."""
        sizing, is_small = self._sizing, size <= _SMALL_BLOCK
        outgrown = [s for s in self.idle_segments() if s.size < size]
        # A tensor that has outgrown its segment is likely to grow again, as a cache of keys does.
        headroom = size // 4 if outgrown and outgrown[-1].size > size * 3 // 4 else 0
        kept = max(_OUTGROWN_BYTES_KEPT, size // 2)
        for segment in outgrown:
            kept -= segment.size
            if kept < 0:
                self.drop(segment)
        IDLE.shrink(self.device, max(sizing.idle_bytes, size // 2))
        # Growing by a quarter keeps the thousands of tensors of a checkpoint in a few segments.
        held = sum(s.size for s in self._segments if s.is_for_small_blocks == is_small)
        growth = max(sizing.smallest, min(held // 4, sizing.largest_growth)) // size * size
        return max(headroom, growth - size)

    def _create_segment(self, size: int, spare: int) -> Segment:
        # Spare room in a segment that is in use is lost to other pools, so it takes little.
        spare = min(spare, self.budget.free_bytes // 16) // PAGE * PAGE
        if spare > 0:
            try:
                return self._create(next(self._ids), size + spare, self.budget)
            except HurrayError as error:
                if error.code != "NO_ROOM":
                    raise
        return self._create(next(self._ids), size, self.budget)
