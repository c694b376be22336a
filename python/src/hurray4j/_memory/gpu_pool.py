"""The GPU memory that one connection lends to its peer, and shows to no other."""

import threading
import time
from collections import deque

from .._cuda import mappings
from .._cuda.driver import Gpu
from .._cuda.reaper import REAPER
from .._protocol import envelopes
from .._protocol.descriptors import PAGE_ALIGNMENT
from ..errors import HurrayError, refusal
from .budget import Budget
from .lent_segment import LentSegment
from .pool import IDLE_SECONDS

_MAX_SEGMENTS = 1024
_LARGEST_CUT = 64 << 20
_IDLE_BYTES_KEPT_ON_GROWTH = 256 << 20
_UNMAPPING_SECONDS = 5


class GpuSegment(LentSegment):
    """It is cleared, since the peer can read all of it."""

    def __init__(self, segment_id: int, gpu: Gpu, size: int, budget: Budget) -> None:
        super().__init__(segment_id, size, budget)
        self.gpu = gpu
        self.mapping, self.fd = mappings.create_segment(gpu, size)
        gpu.zero_now(self.mapping.address, size)
        self.locator_fields = envelopes.gpu_locator_fields(gpu.uuid, size)


class GpuBlock:
    """Whole pages of a segment, which go back to the pool when nothing refers to them."""

    __slots__ = ("segment", "segment_id", "offset", "size", "_returned")

    def __init__(
        self, segment: GpuSegment, offset: int, size: int, returned: deque[tuple[int, int, int]]
    ) -> None:
        self.segment, self.segment_id, self.offset, self.size = segment, segment.id, offset, size
        self._returned = returned
        segment.idle_since = None

    @property
    def address(self) -> int:
        return self.segment.mapping.address + self.offset

    def __del__(self) -> None:
        self._returned.append((self.segment_id, self.offset, self.size))


class GpuPool:
    """Any thread may take blocks. `retired` gets the id of each sent segment that is dropped."""

    def __init__(self, budget: Budget, retired: deque[int]) -> None:
        self._budget, self._retired = budget, retired
        self._lock = threading.Lock()
        self._segments: dict[int, GpuSegment] = {}  # The smallest first.
        self._returned: deque[tuple[int, int, int]] = deque()
        self._last_id = envelopes.FIRST_GPU_SEGMENT
        self._is_closed = False

    def take(self, gpu: Gpu, size: int) -> GpuBlock | None:
        """Returns None once the pool is closed. Raises NO_ROOM at our limit or the device's."""
        size = _round_up(size, PAGE_ALIGNMENT)
        with self._lock:
            if self._is_closed:
                return None
            self._take_back()
            # A small block stays out of a large segment, which it would keep from being dropped.
            largest = max(_LARGEST_CUT, 2 * size)
            for segment in self._segments.values():
                if segment.gpu is gpu and segment.size <= largest:
                    offset = segment.free.take(size)
                    if offset is not None:
                        return GpuBlock(segment, offset, size, self._returned)
            segment = self._grow(gpu, size)
            segment.free.take(size)
            return GpuBlock(segment, 0, size, self._returned)

    def trim(self) -> None:
        """Drops the segments that have been unused for IDLE_SECONDS. It never waits."""
        if self._segments and self._lock.acquire(blocking=False):
            try:
                now = time.monotonic()
                for segment in self._unused():
                    if segment.idle_since is None:
                        segment.idle_since = now
                    elif now - segment.idle_since >= IDLE_SECONDS:
                        self._drop(segment)
            finally:
                self._lock.release()

    def close(self) -> None:
        """Ends all reuse, since the peer may go on reading what it was lent. It takes no lock."""
        self._is_closed = True
        segments, self._segments = self._segments, {}
        for segment in list(segments.values()):
            segment.close_fd()

    def _take_back(self) -> None:
        while self._returned:
            segment_id, offset, size = self._returned.popleft()
            if segment := self._segments.get(segment_id):
                segment.free.give_back(offset, size)

    def _unused(self) -> list[GpuSegment]:
        self._take_back()
        return [segment for segment in self._segments.values() if segment.free.is_whole]

    def _grow(self, gpu: Gpu, size: int) -> GpuSegment:
        self._drop_unused(_IDLE_BYTES_KEPT_ON_GROWTH)
        # Growing by a quarter leaves little spare, and keeps many tensors in a few segments.
        room = min(sum(s.size for s in self._segments.values()) // 4, _LARGEST_CUT)
        try:
            return self._add(gpu, max(size, room // size * size))
        except HurrayError as error:
            if error.code != "NO_ROOM":
                raise
        self._drop_unused(0)
        unmapped = threading.Event()
        REAPER.start()
        REAPER.run(unmapped.set)
        unmapped.wait(_UNMAPPING_SECONDS)
        return self._add(gpu, size)

    def _add(self, gpu: Gpu, size: int) -> GpuSegment:
        if len(self._segments) >= _MAX_SEGMENTS:
            raise refusal("NO_ROOM", f"all {_MAX_SEGMENTS} GPU segments of the pool are in use")
        self._last_id += 1
        size = _round_up(size, mappings.granularity(gpu))
        segment = GpuSegment(self._last_id, gpu, size, self._budget)
        by_size = sorted([*self._segments.values(), segment], key=lambda s: s.size)
        self._segments = {s.id: s for s in by_size}
        if self._is_closed:
            self._segments = {}
        return segment

    def _drop_unused(self, kept_bytes: int) -> None:
        for segment in self._unused():
            kept_bytes -= segment.size
            if kept_bytes < 0:
                self._drop(segment)

    def _drop(self, segment: GpuSegment) -> None:
        self._segments.pop(segment.id, None)
        if segment.is_sent:
            self._retired.append(segment.id)


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
