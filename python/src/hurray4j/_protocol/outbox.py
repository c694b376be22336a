"""Decides the order in which a connection's bytes are written."""

from collections import deque
from collections.abc import Sequence

from . import messages
from .buffers import Memory
from .leases import LentLeases
from .messages import END, ENVELOPE
from .outbound import Item

Chunk = bytes | bytearray | memoryview

_FRAME_BYTES = 1 << 20
# A transfer with no more data than this is queued whole. Shorter frames are copied, not referenced.
_SMALL_BYTES = 64 << 10
_CONCURRENT_TRANSFERS = 4
_header = messages.HEADER.pack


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
        # The bytes that are queued, and the large transfers that are open. Others only read these.
        self.ready = bytearray()
        self.turns: deque[_Transfer] = deque()
        self._by_stream: dict[int, _Transfer] = {}
        # How many bytes the large transfers have given out.
        self.progress = 0

    def is_sending(self, stream: int) -> bool:
        return stream in self._by_stream

    def progress_of(self, stream: int) -> int:
        transfer = self._by_stream.get(stream)
        return transfer.progress if transfer else 0

    def send(self, kind: int, stream: int, payload: bytes = b"") -> None:
        self.ready += _header(kind, stream, len(payload))
        self.ready += payload

    def start(self, stream: int, items: list[Item], max_payload: int) -> None:
        queued = 0
        if len(self.ready) < _FRAME_BYTES and memoryview not in map(type, items):
            queued = self._queue(stream, items)
        if queued == len(items):
            return
        transfer = _Transfer(stream, items[queued:], max_payload)
        data_bytes = sum([len(item) for item in items if isinstance(item, memoryview)])
        if data_bytes <= _SMALL_BYTES and len(self.ready) < _FRAME_BYTES:
            while transfer.items and self._advance(transfer) is not None:
                pass
        if transfer.items:
            self.turns.append(transfer)
            self._by_stream[stream] = transfer

    def cancel(self, stream: int) -> None:
        transfer = self._by_stream.pop(stream, None)
        if transfer is not None:
            self.turns.remove(transfer)

    def cancel_all(self) -> None:
        self.turns.clear()
        self._by_stream.clear()

    def take(self) -> list[Chunk]:
        """Returns what to write next. If that is nothing, open transfers await the side channel."""
        data = self._take_turn() if self.turns else b""
        ready = self.ready
        if not ready:
            return [data] if data else []
        self.ready = bytearray()
        return [ready, data] if data else [ready]

    def _queue(self, stream: int, items: Sequence[Item]) -> int:
        """Queues messages and locators, and returns how many: fewer if the side channel is full."""
        ready, count = self.ready, 0
        for item in items:
            if isinstance(item, tuple):
                ready += _header(item[0], stream, len(item[1])) + item[1]
            elif not isinstance(item, memoryview) and self._memory.share(item):
                locator = self._lent.lend(item)
                if item.locator_fields:
                    self._memory.gpu.note_lent(stream)
                ready += _header(ENVELOPE, stream, len(locator)) + locator + _header(END, stream, 0)
            else:
                break
            count += 1
        return count

    def _take_turn(self) -> Chunk:
        """Lets the first transfer that can move give about a frame, and returns its large part."""
        for _ in range(len(self.turns)):
            transfer = self.turns.popleft()
            start = len(self.ready)
            data: Chunk | None = b""
            try:
                while transfer.items and len(self.ready) - start < _FRAME_BYTES:
                    data = self._advance(transfer)
                    if data is None or data:
                        break
            finally:
                if not transfer.items:
                    del self._by_stream[transfer.stream]
                elif data is None:
                    self.turns.append(transfer)
                else:
                    self.turns.insert(_CONCURRENT_TRANSFERS - 1, transfer)
            moved = len(self.ready) - start + len(data or b"")
            if moved:
                transfer.progress += moved
                self.progress += moved
                return data or b""
        return b""

    def _advance(self, transfer: _Transfer) -> Chunk | None:
        """Queues one message. Returns the bytes of a large frame, which must be written right after
        what is queued, or None if the side channel is full."""
        item, stream = transfer.items[0], transfer.stream
        if not isinstance(item, memoryview):
            if not self._queue(stream, [item]):
                return None
        elif transfer.offset == len(item):
            transfer.offset = 0
            self.send(END, stream)
        else:
            offset = transfer.offset
            data = item[offset : offset + transfer.frame_bytes]
            transfer.offset += len(data)
            self.ready += messages.DATA_HEADER.pack(messages.DATA, stream, len(data) + 8, offset)
            if len(data) > _SMALL_BYTES:
                return data
            self.ready += data
            return b""
        transfer.items.popleft()
        return b""
