"""A pool of memory on a GPU."""

from collections.abc import Callable
from typing import TypeVar

from .._cuda import mappings
from .._cuda.driver import Gpu
from .._cuda.mappings import Mapping
from .._cuda.reaper import REAPER
from .._protocol import envelopes
from ..errors import HurrayError
from .budget import Budget
from .idle import IDLE
from .lent_segment import Block, LentSegment
from .libc import File
from .pool import Sizing

GPU_SIZING = Sizing(2 << 20, 64 << 20, idle_bytes=256 << 20)

_Made = TypeVar("_Made")


class GpuSegment(LentSegment):
    """Memory on a GPU. The subclass makes its `mapping`."""

    mapping: Mapping


class SharedGpuSegment(GpuSegment):
    """It is cleared, since the peer can read all of it."""

    def __init__(self, gpu: Gpu, segment_id: int, size: int, budget: Budget) -> None:
        size += -size % mappings.granularity(gpu)
        super().__init__(segment_id, size, budget)
        self.mapping, fd = evicting(gpu, lambda: mappings.create_segment(gpu, size))
        self.file = File(fd)
        gpu.zero_now(self.mapping.address, size)
        self.locator_fields = envelopes.gpu_locator_fields(gpu.uuid, size)


class PrivateGpuSegment(GpuSegment):
    """It is never sent."""

    def __init__(self, gpu: Gpu, segment_id: int, size: int, budget: Budget) -> None:
        super().__init__(segment_id, size, budget)
        self.mapping = evicting(gpu, lambda: mappings.private(gpu, size))


GpuBlock = Block[GpuSegment]


def address_of_block(block: GpuBlock) -> int:
    return block.segment.mapping.address + block.offset


def evicting(gpu: Gpu, allocate: Callable[[], _Made]) -> _Made:
    """If the device is full, frees the idle segments of every pool on it, and tries again."""
    try:
        return allocate()
    except HurrayError as error:
        if error.code != "NO_ROOM":
            raise
    IDLE.shrink(gpu, 0)
    REAPER.await_freed()
    return allocate()
