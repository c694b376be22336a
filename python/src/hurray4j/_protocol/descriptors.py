"""Tensor descriptors of the dense layouts: row-major, column-major and strided.

    "HRRY"  major u8  minor u8  length u32  flags u32  type u8  layout u8  rank u32
    shape u64[rank]  byte offset u64  strides i64[rank] if strided  buffer table  sections

A descriptor that breaks a rule raises HurrayError. One with another layout, a quantization or a
private element type raises UnsupportedError, which names it.
"""

import functools
import itertools
import math
import operator
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import refusal, unsupported
from . import element_types, handles, sections
from .cursor import Cursor
from .element_types import ElementType
from .handles import Handle
from .limits import MAX_DESCRIPTOR_BYTES

ROW_MAJOR, COLUMN_MAJOR, STRIDED, COMPOSITE = 0x01, 0x02, 0x03, 0x0B
DENSE_LAYOUTS = (ROW_MAJOR, COLUMN_MAJOR, STRIDED)
_NAMES = "row_major column_major strided tiled morton coo csr csc csf block_paged composite"
LAYOUTS = dict(enumerate(_NAMES.split(), start=1)) | {0x40: "hilbert"}
MAX_RANK = 64
PAGE_ALIGNMENT = 4096
# A peer sends the same few descriptors again and again, so work on those this short is cached.
CACHED_BYTES = 256

_HEADER = struct.Struct("<4sBBIIBBI")
_QUANTIZATION, _SHARD, _EXTENSION_TYPE, _STATISTICS, _MEMBER = (1 << bit for bit in range(5))


class Header(NamedTuple):
    """The fields that every descriptor starts with, whatever its layout."""

    version_minor: int
    flags: int
    type_tag: int
    layout: int
    shape: tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Descriptor:
    """A valid descriptor. `strides` count elements, and are filled in for every layout."""

    encoded: bytes
    version_minor: int
    element: ElementType
    layout: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    byte_offset: int
    handle: Handle
    shard: sections.Shard | None
    statistics: dict[str, Any] | None
    member_role: int | None

    def span(self) -> tuple[int, int]:
        """Returns the lowest element offset and one past the highest, counted from byte_offset."""
        if 0 in self.shape:
            return 0, 0
        reaches = [stride * (size - 1) for size, stride in zip(self.shape, self.strides)]
        return sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0) + 1

    def aligned_to(self, alignment: int) -> "Descriptor":
        """Returns the same descriptor, with a handle that declares this alignment."""
        if alignment == self.handle.alignment:
            return self
        words_per_dimension = 2 if self.layout == STRIDED else 1
        at = _HEADER.size + 8 * words_per_dimension * len(self.shape) + 8 + 1
        handle = self.handle._replace(alignment=alignment).encode()
        return decode(self.encoded[:at] + handle + self.encoded[at + len(handle) :])


def declared_length(data: bytes) -> int:
    """Returns the length of the descriptor that `data` starts with, and holds in full."""
    if not b"HRRY".startswith(data[:4]):
        raise refusal("BAD_MAGIC", f"the magic bytes are {data[:4].hex(' ')}; expected HRRY")
    length = _HEADER.size
    if len(data) >= 10:
        if data[4] != 1:
            raise refusal("UNSUPPORTED_VERSION", f"the major version is {data[4]}; we read 1")
        length = int.from_bytes(data[6:10], "little")
    if length < _HEADER.size:
        text = f"descriptor_length is {length}; the header alone is {_HEADER.size}"
        raise refusal("DESCRIPTOR_LENGTH_TOO_SMALL", text)
    if length > MAX_DESCRIPTOR_BYTES:
        text = f"descriptor_length is {length}; the limit is {MAX_DESCRIPTOR_BYTES}"
        raise refusal("LIMIT_EXCEEDED", text)
    if length > len(data):
        text = f"the descriptor needs {length} bytes; found {len(data)}"
        raise refusal("DESCRIPTOR_TRUNCATED", text)
    return length


def is_composite_head(data: bytes) -> bool:
    return data[15:16] == bytes([COMPOSITE])


def decode_header(data: bytes) -> Header:
    return _read_header(_cursor(data))


def decode(data: bytes) -> Descriptor:
    """Decodes the descriptor that `data` starts with."""
    return _decode_remembered(data) if len(data) <= CACHED_BYTES else _decode(data)


def _decode(data: bytes) -> Descriptor:
    cursor = _cursor(data)
    minor, flags, type_tag, layout, shape = header = _read_header(cursor)
    _check_dense(header)
    byte_offset = cursor.number(8)
    if not shape and layout != ROW_MAJOR:
        raise refusal("RANK_NOT_ON_LAYOUT", f"the rank is 0; {LAYOUTS[layout]} needs 1 or more")
    if layout == STRIDED:
        strides = cursor.unpack(f"{len(shape)}q")
    elif layout == ROW_MAJOR:
        strides = _running_products(shape[::-1])[::-1]
    else:
        strides = _running_products(shape)
    count = cursor.take(1)
    table = handles.decode_table(count + cursor.take(count[0] * handles.HANDLE_BYTES))
    if len(table) != 1:
        text = f"buffer_count is {len(table)}; {LAYOUTS[layout]} needs 1"
        raise refusal("BUFFER_COUNT_MISMATCH", text)
    descriptor = Descriptor(
        data[: cursor.position + cursor.remaining],
        minor,
        element_types.BY_TAG[type_tag],
        layout,
        shape,
        strides,
        byte_offset,
        table[0],
        sections.read_shard(cursor, shape) if flags & _SHARD else None,
        sections.read_statistics(cursor) if flags & _STATISTICS else None,
        sections.read_member_role(cursor) if flags & _MEMBER else None,
    )
    _check_bounds(descriptor)
    return descriptor


_decode_remembered = functools.lru_cache(maxsize=1024)(_decode)


def _cursor(data: bytes) -> Cursor:
    return Cursor(data[: declared_length(data)], "the descriptor", "DESCRIPTOR_LENGTH_TOO_SMALL")


def _read_header(cursor: Cursor) -> Header:
    _, _, minor, _, flags, type_tag, layout, rank = _HEADER.unpack(cursor.take(_HEADER.size))
    if flags >> 5:
        raise refusal("RESERVED_FLAG_SET", f"the descriptor's flags are {flags:#x}; it has 5 bits")
    handles.check_tag("TYPE_TAG", type_tag, element_types.BY_TAG)
    if (type_tag in handles.PRIVATE_TAGS) != bool(flags & _EXTENSION_TYPE):
        text = f"the type is 0x{type_tag:02X}; just the private types have an extension section"
        raise refusal("EXTENSION_FLAG_MISMATCH", text)
    handles.check_tag("LAYOUT_TAG", layout, LAYOUTS)
    if rank > MAX_RANK:
        raise refusal("RANK_TOO_LARGE", f"the rank is {rank}; the most is {MAX_RANK}")
    return Header(minor, flags, type_tag, layout, cursor.unpack(f"{rank}Q"))


def _check_dense(header: Header) -> None:
    if header.layout not in DENSE_LAYOUTS:
        name = LAYOUTS.get(header.layout, f"private(0x{header.layout:02X})")
        text = f"the layout is {name}; Python reads row_major, column_major and strided"
        raise unsupported(text, "LAYOUT_UNAVAILABLE")
    if header.flags & _QUANTIZATION:
        raise unsupported("the tensor has a quantization section, which Python does not read")
    if header.flags & _EXTENSION_TYPE:
        raise unsupported(f"the element type is private(0x{header.type_tag:02X})")


def _running_products(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple(itertools.accumulate(sizes, operator.mul, initial=1))[:-1]


def _check_bounds(descriptor: Descriptor) -> None:
    offset, size = descriptor.byte_offset, descriptor.handle.byte_size
    if offset > size:
        text = f"byte_offset is {offset}; the buffer has {size} bytes"
        raise refusal("BYTE_OFFSET_OUT_OF_BOUNDS", text)
    if sections.DYNAMIC in descriptor.shape:
        return
    low, high = descriptor.span()
    before = descriptor.element.byte_size(-low)
    if before > offset:
        text = f"byte_offset is {offset}; the strides reach back {before} bytes"
        raise refusal("ELEMENT_BEFORE_BUFFER", text)
    needed = offset + descriptor.element.byte_size(high)
    if needed > size:
        raise refusal("BUFFER_TOO_SMALL", f"the buffer has {size} bytes; it needs {needed}")


def encode(header: Header, byte_offset: int, strides: Sequence[int], table: bytes) -> bytes:
    """Lays out a descriptor that has no sections. Only a strided one has `strides`."""
    minor, flags, type_tag, layout, shape = header
    body = struct.pack(f"<{len(shape)}QQ{len(strides)}q", *shape, byte_offset, *strides) + table
    length = _HEADER.size + len(body)
    return _HEADER.pack(b"HRRY", 1, minor, length, flags, type_tag, layout, len(shape)) + body


@functools.lru_cache(maxsize=1024)
def row_major(type_name: str, shape: tuple[int, ...], device: int = handles.CPU) -> Descriptor:
    """Describes a packed row-major tensor that starts on a page."""
    element = element_types.BY_NAME[type_name]
    table = handles.encode_table(
        [Handle(element.byte_size(math.prod(shape)), PAGE_ALIGNMENT, device)]
    )
    return _decode(encode(Header(0, 0, element.tag, ROW_MAJOR, shape), 0, (), table))
