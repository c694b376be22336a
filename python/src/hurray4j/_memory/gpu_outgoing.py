"""GPU memory that is to be lent, once the work that writes it has run."""

from collections.abc import Iterable

from .._cuda.buffers import GpuBuffer
from .._cuda.driver import ANY_STREAM
from .gpu_pool import GpuBlock


class OutgoingBlock:
    """A block, and the work so far on a stream. It is made with the GPU's context current.

    If it is dropped before `wait` has returned, the block and `source` outlast that work.
    """

    __slots__ = ("segment", "segment_id", "offset", "locator_fields", "_block", "_used", "_event")

    def __init__(self, block: GpuBlock, stream: int, source: object = None) -> None:
        self.segment, self.segment_id, self.offset = block.segment, block.segment_id, block.offset
        self.locator_fields, self._block = block.segment.locator_fields, block
        gpu = block.segment.mapping.gpu
        self._used = GpuBuffer(gpu, 0, 0, (block, source))
        self._used.use_on(stream if stream in gpu.own_streams else ANY_STREAM)
        self._event = gpu.record(stream)

    def wait(self) -> None:
        gpu, event = self._used.gpu, self._event
        if event:
            with gpu.current():
                gpu.wait(event)
            self._event = 0
            gpu.recycle(event)
            self._used.forget_streams()
            self._used.owner = None

    def __del__(self) -> None:
        if getattr(self, "_event", 0):
            self._used.gpu.recycle(self._event)


def is_pending(item: object) -> bool:
    return isinstance(item, OutgoingBlock)


def await_written(items: Iterable[object]) -> None:
    """Waits until the items of a stream may be sent."""
    for item in items:
        if isinstance(item, OutgoingBlock):
            item.wait()
