"""What the segments of the host's pools and of a GPU's have in common."""

from typing import Generic, TypeVar

from .budget import Budget, Charge
from .free_ranges import FreeRanges
from .libc import File


class LentSegment:
    """A segment of ours that one peer maps. The subclass makes its memory and its `file`."""

    keeps_file = False
    locator_fields = b""

    def __init__(self, segment_id: int, size: int, budget: Budget) -> None:
        self.file: File | None = None
        self.id, self.size = segment_id, size
        self.charge = Charge(budget, size)
        self.free = FreeRanges(size)
        self.is_sent = self.is_for_small_blocks = False
        self.used_at = 0.0
        self.untouched_from = 0


Segment = TypeVar("Segment", bound=LentSegment)


class Block(Generic[Segment]):
    """Whole pages of a segment, which go back to the pool when nothing refers to them."""

    __slots__ = ("segment", "segment_id", "offset", "size", "is_zeroed", "__weakref__")
    locator_fields = b""

    def __init__(self, segment: Segment, offset: int, size: int) -> None:
        self.segment, self.segment_id, self.offset, self.size = segment, segment.id, offset, size
        self.is_zeroed = offset >= segment.untouched_from
        if offset + size > segment.untouched_from:
            segment.untouched_from = offset + size
