"""The GPU memory of one connection."""

import itertools
import sys
import weakref
from collections import deque
from collections.abc import Callable
from functools import partial

from .._cuda import driver
from .._cuda.buffers import GpuBuffer, private_buffer
from .._cuda.driver import Gpu
from .._protocol import envelopes
from .._protocol.envelopes import Envelope
from .budget import Budget
from .gpu_pool import (
    GPU_SIZING,
    GpuBlock,
    GpuSegment,
    PrivateGpuSegment,
    SharedGpuSegment,
    address_of_block,
)
from .pool import Pool

_REMEMBERED_STREAMS = 64
_UNLIMITED = Budget(sys.maxsize)


class GpuMemory:
    """Implements the protocol's `GpuTerms`, and supplies the GPU memory of what we send.

    `retired` and `notify` are for its pools, of which each GPU has its own.
    """

    is_usable = staticmethod(driver.is_usable)

    def __init__(self, budget: Budget, retired: deque[int], notify: Callable[[], None]) -> None:
        self._budget, self._retired, self._notify = budget, retired, notify
        self._pools: dict[tuple[Gpu, type], Pool[GpuSegment]] = {}
        self._ids = itertools.count(envelopes.FIRST_GPU_SEGMENT + 1)
        self._is_closed = False
        # Whether anything has been taken from the pool, so that a send may have to wait for a GPU.
        self.is_used = False
        # The blocks that the user was given to fill, by their addresses.
        self.allocations: weakref.WeakValueDictionary[int, GpuBuffer]
        self.allocations = weakref.WeakValueDictionary()
        self._is_offered = self._is_agreed = self._peer_fails = False
        self._peers_gpus: list[bytes] = []
        self._lent_on: deque[int] = deque(maxlen=_REMEMBERED_STREAMS)

    def offer(self) -> bytes:
        self._is_offered = driver.is_usable()
        if not self._is_offered:
            return b""
        started = driver.started_gpus()
        uuids = [gpu.uuid for gpu in started if gpu.shares_memory]
        self._is_offered = bool(uuids or not started)
        return envelopes.gpu_attach_fields(uuids) if self._is_offered else b""

    def agree(self, attach: Envelope) -> None:
        self._is_agreed = self._is_offered and bool(attach.gpu_segments)
        self._peers_gpus = list(attach.gpu_uuids)

    def is_gpu_segment(self, segment_id: int) -> bool:
        return self._is_agreed and segment_id >= envelopes.FIRST_GPU_SEGMENT

    def can_lend(self, gpu: Gpu) -> bool:
        peer_has_it = not self._peers_gpus or gpu.uuid in self._peers_gpus
        return self._is_agreed and not self._peer_fails and gpu.shares_memory and peer_has_it

    def take_block(self, gpu: Gpu, size: int) -> GpuBlock | None:
        """Returns pooled memory for a tensor, or None if it has to cross the socket."""
        self.is_used = True
        return (
            self._take(gpu, SharedGpuSegment, size, self._budget)
            if size and self.can_lend(gpu)
            else None
        )

    def private_buffer(self, gpu: Gpu, size: int) -> GpuBuffer:
        """Returns memory for the user's own copy of a tensor, which counts against no budget."""
        block = self._take(gpu, PrivateGpuSegment, size, _UNLIMITED) if size else None
        if block is None:
            return private_buffer(gpu, size)
        return GpuBuffer(gpu, address_of_block(block), size, block)

    def trim(self) -> None:
        for pool in list(self._pools.values()):
            pool.trim()

    def close(self) -> None:
        self._is_closed = True
        for pool in list(self._pools.values()):
            pool.close()

    def _take(self, gpu: Gpu, kind: type, size: int, budget: Budget) -> GpuBlock | None:
        pool = self._pools.get((gpu, kind))
        if pool is None:
            create = partial(kind, gpu)
            made = Pool(budget, gpu, GPU_SIZING, create, self._ids, self._retired, self._notify)
            pool = self._pools.setdefault((gpu, kind), made)
        return None if self._is_closed else pool.take(size, may_wait=True)

    def note_lent(self, stream: int) -> None:
        self._lent_on.append(stream)

    def note_unavailable(self, stream: int) -> None:
        """If the peer could not map what we lent, we copy from here on."""
        self._peer_fails |= stream in self._lent_on
