"""Splits a byte stream into messages."""

from typing import Protocol

from .limits import MAX_MESSAGE_BYTES
from .messages import DATA, DATA_HEADER, HEADER, INLINE

_NOTHING = memoryview(b"")
_HEADER_BYTES, _read_header = HEADER.size, HEADER.unpack_from


class FrameSink(Protocol):
    def on_message(self, kind: int, stream: int, payload: bytes) -> None:
        """Takes a whole message. A data frame comes here only if it is too short to be one."""

    def on_inline(self, stream: int, payload: memoryview) -> None:
        """Takes an inline message, whose bytes are valid only during the call."""

    def on_oversized(self, stream: int, length: int) -> None:
        """Learns of a message whose payload is being skipped."""

    def on_data_frame(self, stream: int, offset: int, length: int) -> None:
        """Learns that `length` bytes of a tensor follow, in calls of `on_data`."""

    def on_data(self, stream: int, chunk: memoryview) -> None:
        """Takes bytes that are valid only during the call."""


class FrameDecoder:
    """Passes a data frame's bytes on as they come, and buffers any other message until it ends."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._wanted = 0
        # The bytes of a data frame that are still to come; or with no stream, of a skipped payload.
        self.unread = 0
        self.data_stream: int | None = None

    @property
    def is_within_message(self) -> bool:
        return bool(self._partial or self.unread)

    def feed(self, data: memoryview, sink: FrameSink) -> None:
        while data:
            if self.unread:
                chunk, data = data[: self.unread], data[self.unread :]
                self.unread -= len(chunk)
                if self.data_stream is not None:
                    sink.on_data(self.data_stream, chunk)
            elif self._partial:
                missing = self._wanted - len(self._partial)
                self._partial += data[:missing]
                data = data[missing:]
                if len(self._partial) == self._wanted:
                    whole, self._partial = memoryview(self._partial), bytearray()
                    self._split(whole, sink)
            else:
                data = self._split(data, sink)

    def _split(self, data: memoryview, sink: FrameSink) -> memoryview:
        """Takes messages until one has a payload that is not buffered, and returns the rest."""
        at, end, wanted = 0, len(data), _HEADER_BYTES
        while (start := at + _HEADER_BYTES) <= end:
            kind, stream, length = _read_header(data, at)
            if length > MAX_MESSAGE_BYTES:
                self.unread, self.data_stream = length, None
                sink.on_oversized(stream, length)
                return data[start:]
            if kind == DATA and length >= 8:
                if start + 8 > end:
                    wanted = DATA_HEADER.size
                    break
                self.unread, self.data_stream = length - 8, stream
                sink.on_data_frame(stream, DATA_HEADER.unpack_from(data, at)[3], length - 8)
                return data[start + 8 :]
            if start + length > end:
                wanted = _HEADER_BYTES + length
                break
            at = start + length
            if kind == INLINE:
                sink.on_inline(stream, data[start:at])
            else:
                sink.on_message(kind, stream, data[start:at].tobytes() if length else b"")
        if at < end:
            self._partial += data[at:]
            self._wanted = wanted
        return _NOTHING
