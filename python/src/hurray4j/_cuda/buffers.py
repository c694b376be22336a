"""Bytes in GPU memory, and the streams that have been given them."""

import sys
from collections.abc import Callable
from typing import Any

from . import driver, mappings
from .driver import ANY_STREAM, Gpu
from .reaper import REAPER
from .streams import handle_to_keep, order, torch_stream


class GpuBuffer:
    """Bytes on a GPU. Once nothing refers to this, `owner` is kept until the work on `streams` has
    run, and that on PyTorch's current stream.

    If a peer has lent it, `private_buffer` gives memory of this process for a copy.
    """

    _reaper = REAPER
    _is_finalizing = staticmethod(sys.is_finalizing)
    # The collector finalizes all of a dead cycle at once, so owners are kept out of its reach.
    _owners_in_use: dict[int, object] = {}

    def __init__(self, gpu: Gpu, address: int, size: int, owner: Any) -> None:
        self.streams: set[int] = set()
        self.gpu, self.address, self.size, self.owner = gpu, address, size, owner
        self.is_read_only = False
        # If so, `owner` is a tensor, which is reused only after the work on its own stream.
        self.is_pytorchs = False
        self.private_buffer: Callable[[Gpu, int], GpuBuffer] | None = None

    def use_on(self, stream: int) -> None:
        """Takes a handle that stays valid, or ANY_STREAM."""
        self._reaper.start()
        self._owners_in_use[id(self)] = self.owner
        self.streams.add(stream)

    @property
    def is_lent_for_writing(self) -> bool:
        return self.private_buffer is not None and not self.is_read_only

    @property
    def pending_writes(self) -> set[int]:
        """The streams on which it may be being written."""
        return set() if self.is_read_only else self.streams.copy()

    def await_writes(self, on_unknown_streams: bool = True) -> None:
        pending = self.pending_writes - (set() if on_unknown_streams else {ANY_STREAM})
        if pending:
            stream = driver.BorrowedStream(self.gpu)
            with self.gpu.current():
                order(self.gpu, stream.handle, pending | {handle_to_keep(torch_stream(self.gpu))})
                driver.call("cuStreamSynchronize", stream.handle)

    def forget_streams(self) -> None:
        """Says that their work has run."""
        self.streams.clear()
        self._owners_in_use.pop(id(self), None)

    def __del__(self) -> None:
        streams = getattr(self, "streams", None)
        if not streams or self._is_finalizing():
            return
        if not self.is_pytorchs or len(streams) > 1 or ANY_STREAM in streams:
            try:
                streams.add(handle_to_keep(torch_stream(self.gpu)))
            except RuntimeError:
                pass  # This is a forked child, or the context has been lost.
            self._reaper.keep(self.owner, self.gpu, streams)
        del self._owners_in_use[id(self)]


def private_buffer(gpu: Gpu, size: int) -> GpuBuffer:
    """Returns an allocation of the driver's, which no other process can map."""
    if size == 0:
        return GpuBuffer(gpu, 0, 0, None)
    mapping = mappings.private(gpu, size)
    return GpuBuffer(gpu, mapping.address, size, mapping)
