"""The memory of one connection."""

import socket
from collections import deque
from collections.abc import Callable

from .._cuda.reaper import REAPER
from .._protocol.buffers import Bytes, SharedRange
from .._protocol.envelopes import Envelope
from ..errors import HurrayError, about, refusal
from . import libc
from .allocations import Allocations
from .budget import Budget
from .forks import FORKS
from .gpu_memory import GpuMemory
from .gpu_outgoing import OutgoingBlock
from .gpu_peer_segments import PeerGpuSegment
from .host_pool import HostBlock, host_pool
from .inline_blocks import InlineBlocks
from .landings import Landings
from .lent_segment import Block
from .libc import File
from .loans import Loans
from .peer_segments import PeerSegment
from .regions import private_bytes
from .side_channel import SideChannel

_MAX_LIVE_SEGMENTS = 2048


class HostMemory:
    """Implements the protocol's `Memory`, and supplies the memory of the tensors that we send.

    `find_side_channel` gives a server the channel on which a token came. `on_lease_end` is called
    from finalizers, and from other connections' threads, when `has_news` has become true.
    """

    def __init__(
        self,
        budget: Budget,
        find_side_channel: Callable[[bytes], socket.socket | None] = lambda token: None,
    ) -> None:
        self._loans = Loans()
        self._retired: deque[int] = deque()
        self.pool = host_pool(budget, self._retired, self._loans.announce)
        self.gpu = GpuMemory(budget, self._retired, self._loans.announce)
        self.allocations = Allocations()
        self.tidy = self._loans.tidy
        self._landings = Landings(budget)
        self.landing = self._landings.open
        self.inline_blocks = InlineBlocks(budget)
        self.copy_in = self.inline_blocks.copy_in
        self._budget = budget
        self._find_side_channel = find_side_channel
        self._side: SideChannel | None = None
        self._segments: dict[int, PeerSegment | PeerGpuSegment] = {}
        self.is_attached = False

    @property
    def on_lease_end(self) -> Callable[[], None] | None:
        return self._loans.notify

    @on_lease_end.setter
    def on_lease_end(self, notify: Callable[[], None] | None) -> None:
        self._loans.notify = notify

    def take_block(self, size: int, may_wait: bool = False) -> HostBlock | None:
        """Returns pooled memory for a tensor, or None if it has to cross the socket.

        If it `may_wait`, releases that are on their way get a moment before it refuses.
        """
        try:
            return self.pool.take(size, may_wait) if size and self._side else None
        except HurrayError as error:
            raise about(f"cannot allocate {size} bytes", error) from None

    def allocate(self, size: int, zeroed: bool) -> Bytes:
        """Returns memory for the user to fill, from the pool if it can be."""
        block = self.take_block(size, may_wait=True) if libc.may_map_for_one_tensor() else None
        if block is None or not block.segment.keeps_file:
            return private_bytes(size, zeroed)
        if zeroed and not block.is_zeroed:
            block.segment.bytes[block.offset : block.offset + size].fill(0)
        return self.allocations.open(block, size)

    def use_side_channel(self, channel: socket.socket) -> None:
        FORKS.expect_ranges()
        self._side, self.is_attached = SideChannel(channel), True

    def close_side_channel(self) -> None:
        side, self._side, self.is_attached = self._side, None, False
        if side is not None:
            side.close()

    def close(self) -> None:
        """Gives up all that the user's tensors do not hold."""
        self._loans.close()
        self.pool.close()
        self.gpu.close()
        self._landings.close()
        self.inline_blocks.drop()
        self.close_side_channel()
        self._segments.clear()

    def trim(self) -> None:
        """Drops the segments that have long been unused."""
        self.pool.trim()
        self.gpu.trim()
        self._landings.trim()

    def attach(self, token: bytes) -> None:
        channel = self._find_side_channel(token)
        if channel is None:
            raise refusal("SIDE_CHANNEL_NOT_FOUND", "no side channel of this user sent the token")
        self.use_side_channel(channel)

    def borrow(self, locator: Envelope, size: int) -> tuple[Bytes, bool]:
        segment = self._segments.get(locator.segment_id) or self._segment(locator.segment_id)
        if not isinstance(segment, PeerSegment):
            raise refusal("DEVICE_UNAVAILABLE", "the handle says cpu, and its segment is a GPU's")
        borrowed = segment.borrow(locator.offset, size, locator.lease_id, self._loans)
        if locator.dedicated:
            self.retire(locator.segment_id)
        return borrowed

    def borrow_on_gpu(self, locator: Envelope, size: int) -> object:
        segment = self._segment(locator.segment_id)
        if not isinstance(segment, PeerGpuSegment):
            raise refusal(
                "DEVICE_UNAVAILABLE", "the handle says cuda, and its segment is the host's"
            )
        buffer = segment.borrow(locator, size, self._loans.end)
        buffer.private_buffer = self.gpu.private_buffer
        return buffer

    def skip(self, locator: Envelope) -> None:
        if self._find(locator.segment_id) and locator.dedicated:
            self.retire(locator.segment_id)

    def retire(self, segment_id: int) -> None:
        self._segment(segment_id)
        del self._segments[segment_id]

    def share(self, shared: SharedRange) -> bool:
        assert isinstance(shared, (Block, OutgoingBlock))
        segment = shared.segment
        if not segment.is_sent:
            assert self._side is not None and segment.file is not None
            segment.is_sent = self._side.send(segment.id, segment.file.fd)
            if segment.is_sent and not segment.keeps_file:
                segment.file = None
        return segment.is_sent

    def has_news(self) -> bool:
        if REAPER.waits:
            REAPER.poll()
        return bool(self._loans.ended or self._loans.ended_ids or self._retired)

    def take_ended_leases(self) -> list[int]:
        return self._loans.take_ended()

    def take_retired_segments(self) -> list[int]:
        retired = self._retired
        return [retired.popleft() for _ in range(len(retired))] if retired else []

    def _segment(self, segment_id: int) -> PeerSegment | PeerGpuSegment:
        segment = self._segments.get(segment_id) or self._find(segment_id)
        if segment is None:
            raise refusal("SEGMENT_UNKNOWN", f"segment {segment_id} was not sent, or is retired")
        return segment

    def _find(self, segment_id: int) -> PeerSegment | PeerGpuSegment | None:
        """Reads the side channel up to this segment, which was queued before it was named."""
        while segment_id not in self._segments and self._side and (sent := self._side.receive()):
            kind = PeerGpuSegment if self.gpu.is_gpu_segment(sent[0]) else PeerSegment
            segment = kind(sent[0], File(sent[1]), self._budget)
            if sent[0] in self._segments or len(self._segments) == _MAX_LIVE_SEGMENTS:
                most = f"more than {_MAX_LIVE_SEGMENTS} are live"
                raise ConnectionError(f"segment {sent[0]} was sent twice, or {most}")
            self._segments[sent[0]] = segment
        return self._segments.get(segment_id)
