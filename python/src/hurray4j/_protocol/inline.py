"""A small call or result as one message, which spec/calls.md describes.

A repeated call has the same table of names and descriptors each time, so tables are cached: each
is checked, or encoded, only once.
"""

import functools
import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..errors import HurrayError, about, quote, refusal
from . import envelopes, handles
from .cursor import Cursor, decode_text
from .descriptors import Descriptor
from .envelopes import Envelope
from .inbound import check_descriptor, check_name
from .limits import MAX_CALL_TENSORS
from .messages import Hello, sized

# Many short tables are cached, and only a few long ones.
SHORT_TABLE_BYTES, SHORT_TABLE_ROWS, LONG_TABLES_CACHED = 4096, 64, 4
_LONG_TABLE_BYTES = 512 << 10

_PADDING = 64
_ZEROS = bytes(_PADDING)
_U32 = struct.Struct("<I")
_read_length = _U32.unpack_from


class Slot(NamedTuple):
    name: str
    descriptor: Descriptor
    offset: int


class Table:
    """Where each tensor's buffer lies among the `size` bytes that follow a table.

    Whoever makes arrays of them may keep a `plan` for that here.
    """

    def __init__(self, slots: list[Slot], size: int) -> None:
        self.slots, self.count, self.size = slots, len(slots), size
        self.largest = max((slot.descriptor.handle.byte_size for slot in slots), default=0)
        self.descriptor_bytes = sum(len(slot.descriptor.encoded) for slot in slots)
        self.plan: Any = None


# The tensors of an inline message, once they have arrived: their table, and the memory and the
# offset at which their buffers start.
InlineTensors = tuple[Table, bytearray, int]


def most_buffer_bytes(count: int) -> int:
    """Returns how many bytes `count` tensors may total, while copies cost less than leases."""
    return 64 << 10 if count <= 16 else min(count * 4096, 1 << 20)


def decode(payload: memoryview) -> tuple[Envelope, Table, int]:
    """Returns the envelope, the table, and where the buffers start."""
    try:
        middle = 4 + _read_length(payload)[0]
        start = middle + 4 + _read_length(payload, middle)[0]
    except struct.error:
        raise _malformed("it ends within its envelope") from None
    if start > len(payload):
        raise _malformed("it ends within its table")
    envelope = envelopes.decode(payload[4:middle].tobytes())
    if envelope.kind != envelopes.CALL and envelope.kind != envelopes.RESULT:
        raise _malformed("its envelope is not a call or a result")
    check_name(envelope.name)
    encoded = payload[middle + 4 : start].tobytes()
    if len(encoded) <= SHORT_TABLE_BYTES:
        table = _short_table(encoded)
    else:
        table = (_long_table if len(encoded) <= _LONG_TABLE_BYTES else _table)(encoded)
    if table.count != envelope.count:
        raise _malformed(f"its count is {envelope.count}, and its table has {table.count} tensors")
    if table.size != len(payload) - start:
        raise _malformed(f"its buffers have {len(payload) - start} bytes; expected {table.size}")
    return envelope, table, start


def _table(encoded: bytes) -> Table:
    cursor, size = Cursor(encoded, "the table of an inline message"), 0
    slots: dict[str, Slot] = {}
    while cursor.remaining:
        if len(slots) == MAX_CALL_TENSORS:
            raise _malformed(f"it has more than {MAX_CALL_TENSORS} tensors")
        name, described = decode_text(cursor.sized(), "a name"), cursor.sized()
        total = cursor.number(4)
        check_name(name)
        if name in slots:
            raise refusal("NAME_DUPLICATE", f"the name {quote(name)} comes twice")
        try:
            descriptor = check_descriptor(described, total)
            if descriptor.handle.device != handles.CPU:
                raise refusal("DEVICE_UNAVAILABLE", "an inline tensor must be in cpu memory")
        except HurrayError as error:
            raise about(f"tensor {quote(name)}", error) from None
        slots[name] = Slot(name, descriptor, size)
        size += total + -total % _PADDING
    return Table(list(slots.values()), size)


_short_table = functools.lru_cache(maxsize=1024)(_table)
_long_table = functools.lru_cache(maxsize=LONG_TABLES_CACHED)(_table)


def encode(envelope: bytes, table: bytes, arrays: Iterable[Any]) -> bytes:
    """Returns the payload, given the table from `encode_table` and the arrays of the buffers."""
    parts = [_U32.pack(len(envelope)), envelope, table]
    for array in arrays:
        parts += array.tobytes(), _ZEROS[: -array.nbytes % _PADDING]
    return b"".join(parts)


def encode_table(peer: Hello, tensors: tuple[tuple[str, Descriptor], ...]) -> bytes:
    """Checks the names, and that the peer takes the tensors."""
    return (_encode_short if len(tensors) <= SHORT_TABLE_ROWS else _encode_long)(peer, tensors)


def encode_table_uncached(peer: Hello, tensors: tuple[tuple[str, Descriptor], ...]) -> bytes:
    """As `encode_table`, for a caller that has a cache of its own."""
    rows = []
    for name, descriptor in tensors:
        check_name(name)
        peer.check_holds(descriptor)
        size = _U32.pack(descriptor.handle.byte_size)
        rows.append(sized(name.encode()) + sized(descriptor.encoded) + size)
    return sized(b"".join(rows))


_encode_short = functools.lru_cache(maxsize=256)(encode_table_uncached)
_encode_long = functools.lru_cache(maxsize=LONG_TABLES_CACHED)(encode_table_uncached)


def _malformed(text: str) -> HurrayError:
    return refusal("MESSAGE_MALFORMED", f"an inline message is wrong: {text}")
