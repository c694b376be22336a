"""Decides the order in which a connection's bytes are written."""

from collections import deque

from . import messages
from .buffers import Memory
from .leases import LentLeases
from .messages import frame
from .outbound import Item

Chunk = bytes | memoryview

_FRAME_BYTES = 1 << 20
# A transfer with no more data than this is queued whole. Shorter frames are copied, not referenced.
_SMALL_BYTES = 64 << 10
_CONCURRENT_TRANSFERS = 4


class _Transfer:
    def __init__(self, stream: int, items: list[Item], max_payload: int) -> None:
        self.stream = stream
        self.items = deque(items)
        self.frame_bytes = min(max_payload - 8, _FRAME_BYTES)
        self.offset = 0
        self.progress = 0


class Outbox:
    """Short messages and small transfers go first. Large ones take turns, a frame at a time."""

    def __init__(self, memory: Memory, lent: LentLeases) -> None:
        self._memory, self._lent = memory, lent
        self._ready = bytearray()
        self._turns: deque[_Transfer] = deque()
        self._by_stream: dict[int, _Transfer] = {}
        # How many bytes the large transfers have given out.
        self.progress = 0

    @property
    def ready_bytes(self) -> int:
        return len(self._ready)

    @property
    def open_transfers(self) -> int:
        return len(self._turns)

    def is_sending(self, stream: int) -> bool:
        return stream in self._by_stream

    def progress_of(self, stream: int) -> int:
        transfer = self._by_stream.get(stream)
        return transfer.progress if transfer else 0

    def send(self, kind: int, stream: int, payload: bytes = b"") -> None:
        self._ready += frame(kind, stream, payload)

    def start(self, stream: int, items: list[Item], max_payload: int) -> None:
        transfer = _Transfer(stream, items, max_payload)
        data_bytes = sum([len(item) for item in items if isinstance(item, memoryview)])
        if data_bytes <= _SMALL_BYTES and len(self._ready) < _FRAME_BYTES:
            while transfer.items and self._advance(transfer) is not None:
                pass
        if transfer.items:
            self._turns.append(transfer)
            self._by_stream[stream] = transfer

    def cancel(self, stream: int) -> None:
        transfer = self._by_stream.pop(stream, None)
        if transfer is not None:
            self._turns.remove(transfer)

    def cancel_all(self) -> None:
        self._turns.clear()
        self._by_stream.clear()

    def take(self) -> list[Chunk]:
        """Returns what to write next. If that is nothing, open transfers await the side channel."""
        data = self._take_turn() if self._turns else b""
        chunks: list[Chunk] = [bytes(self._ready)] if self._ready else []
        self._ready.clear()
        return chunks + [data] if data else chunks

    def _take_turn(self) -> Chunk:
        """Lets the first transfer that can move give about a frame, and returns its large part."""
        for _ in range(len(self._turns)):
            transfer = self._turns.popleft()
            start = len(self._ready)
            data: Chunk | None = b""
            try:
                while transfer.items and len(self._ready) - start < _FRAME_BYTES:
                    data = self._advance(transfer)
                    if data is None or data:
                        break
            finally:
                if not transfer.items:
                    del self._by_stream[transfer.stream]
                elif data is None:
                    self._turns.append(transfer)
                else:
                    self._turns.insert(_CONCURRENT_TRANSFERS - 1, transfer)
            moved = len(self._ready) - start + len(data or b"")
            if moved:
                transfer.progress += moved
                self.progress += moved
                return data or b""
        return b""

    def _advance(self, transfer: _Transfer) -> Chunk | None:
        """Queues one message. Returns the bytes of a large frame, which must be written right after
        what is queued, or None if the side channel is full."""
        item, stream = transfer.items[0], transfer.stream
        if isinstance(item, tuple):
            self._ready += frame(item[0], stream, item[1])
        elif not isinstance(item, memoryview):
            if not self._memory.share(item):
                return None
            self._ready += frame(messages.ENVELOPE, stream, self._lent.lend(item))
            self._ready += frame(messages.END, stream)
        elif transfer.offset == len(item):
            transfer.offset = 0
            self._ready += frame(messages.END, stream)
        else:
            offset = transfer.offset
            data = item[offset : offset + transfer.frame_bytes]
            transfer.offset += len(data)
            self._ready += messages.DATA_HEADER.pack(messages.DATA, stream, len(data) + 8, offset)
            if len(data) > _SMALL_BYTES:
                return data
            self._ready += data
            return b""
        transfer.items.popleft()
        return b""
