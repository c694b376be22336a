"""Reads little-endian fields from untrusted bytes."""

import struct
from typing import Any

from ..errors import refusal


class Cursor:
    """Walks through `data`. Reading past the end is refused with `code`, naming `subject`."""

    def __init__(self, data: bytes, subject: str, code: str = "MESSAGE_MALFORMED") -> None:
        self._data, self._subject, self._code = data, subject, code
        self.position = 0

    @property
    def remaining(self) -> int:
        return len(self._data) - self.position

    def take(self, size: int) -> bytes:
        start, end = self.position, self.position + size
        if end > len(self._data):
            text = f"{self._subject} has {len(self._data)} bytes; its fields need {end}"
            raise refusal(self._code, text)
        self.position = end
        return self._data[start:end]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Reads the fields of a `struct` format that has no byte order mark."""
        layout = "<" + layout
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def sized(self) -> bytes:
        return self.take(self.number(4))

    def reserved(self, size: int) -> None:
        start = self.position
        if any(self.take(size)):
            text = f"{self._subject} has a reserved field at byte {start} that is not 0"
            raise refusal("RESERVED_FIELD_SET", text)

    def finish(self) -> None:
        if self.remaining:
            text = f"{self._subject} has {self.remaining} bytes after its fields"
            raise refusal(self._code, text)


def decode_text(data: bytes, subject: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as fault:
        text = f"{subject} is not UTF-8 at byte {fault.start}"
    raise refusal("MESSAGE_MALFORMED", text)
