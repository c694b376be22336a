"""Bytes in GPU memory, and the streams that have been given them."""

import sys

from .driver import LEGACY_STREAM, Gpu
from .reaper import REAPER

_PER_THREAD_STREAM = 2


def stream_named(handle: int | None) -> int:
    """Gives the legacy stream for each default stream. It is ordered with every thread's own."""
    return LEGACY_STREAM if not handle or handle == _PER_THREAD_STREAM else handle


def torch_stream(gpu: Gpu) -> int | None:
    """Returns this thread's current stream in PyTorch, if that uses CUDA."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda is None or not cuda.is_initialized():
        return None
    return stream_named(cuda.current_stream(gpu.ordinal).cuda_stream)


class GpuBuffer:
    """Bytes on a GPU. Once nothing refers to this, `owner` is kept until the work on `streams` has
    run, and that on PyTorch's current stream."""

    __slots__ = ("gpu", "address", "size", "owner", "is_read_only", "streams", "__weakref__")
    _reaper = REAPER
    _is_finalizing = staticmethod(sys.is_finalizing)

    def __init__(
        self, gpu: Gpu, address: int, size: int, owner: object, is_read_only: bool = False
    ) -> None:
        self.gpu, self.address, self.size = gpu, address, size
        self.owner, self.is_read_only = owner, is_read_only
        self.streams: set[int] = set()

    def __del__(self) -> None:
        if self.streams and not self._is_finalizing():
            try:
                self.streams.add(torch_stream(self.gpu) or LEGACY_STREAM)
            except RuntimeError:
                pass  # This is a forked child, or the context has been lost.
            self._reaper.keep(self.owner, self.gpu, self.streams)
