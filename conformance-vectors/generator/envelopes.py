"""Lays out the envelopes of hurray4j's spec/envelope.proto, which are Protobuf messages."""

from collections.abc import Sequence
from typing import Any

from container import text
from wire import Fields

ENVELOPE = 0xF0
KINDS = dict(CALL=5, NAME=6, RESULT=7, LIST=8, DELETE=9, WAIT=10, PUT_ALL=11, FETCH_ALL=12)
KINDS |= dict(REPLACE_ALL=13, FETCH_NEWER=14, LIST_HOLDERS=15, FAILURE=20)
NUMBERS = dict(name=12, count=13, timeout_micros=15, after=16, device_tag=17, listing=18)
NUMBERS |= dict(version=50, deleted_keys=51, wants_failures=60, failure=61, wants_inline=70)
METADATA = 14


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(text(value))) + text(value)


def envelope(kind: str, metadata: Sequence[Sequence[str]] = (), **fields: Any) -> bytes:
    data = field(1, KINDS[kind]) + b"".join(field(NUMBERS[k], v) for k, v in fields.items())
    return data + b"".join(field(METADATA, field(1, k) + field(2, v)) for k, v in metadata)


def expected(kind: str, **fields: Any) -> Fields:
    """The step that awaits an envelope. The fields that it does not name may have any value."""
    return {"expect": "ENVELOPE", "envelope": {"kind": KINDS[kind], **fields}}
