"""GPU memory that is to be lent, once the work that writes it has run."""

from collections.abc import Iterable

from .._cuda.buffers import GpuBuffer
from .gpu_pool import GpuBlock


class OutgoingBlock:
    """A block, and the work so far on a stream. It is made with the GPU's context current.

    If it is dropped before `wait` has returned, the block and `source` outlast that work.
    """

    __slots__ = ("segment", "segment_id", "offset", "locator_fields", "_block", "_used", "_event")

    def __init__(self, block: GpuBlock, stream: int, source: object = None) -> None:
        self.segment, self.segment_id, self.offset = block.segment, block.segment_id, block.offset
        self.locator_fields, self._block = block.segment.locator_fields, block
        self._used = GpuBuffer(block.segment.mapping.gpu, 0, 0, (block, source))
        self._used.streams.add(stream)
        self._event = block.segment.mapping.gpu.record(stream)

    def wait(self) -> None:
        event, self._event = self._event, 0
        if event:
            with self.segment.mapping.gpu.current():
                self.segment.mapping.gpu.wait(event)
            self.segment.mapping.gpu.recycle(event)
            self._used.streams.clear()
            self._used.owner = None

    def __del__(self) -> None:
        if getattr(self, "_event", 0):
            self.segment.mapping.gpu.recycle(self._event)


def is_pending(item: object) -> bool:
    return isinstance(item, OutgoingBlock)


def await_written(items: Iterable[object]) -> None:
    """Waits until the items of a stream may be sent."""
    for item in items:
        if isinstance(item, OutgoingBlock):
            item.wait()
