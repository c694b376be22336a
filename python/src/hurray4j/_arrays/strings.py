"""Lists of str or bytes, in the form of spec/text.md: a magic, a count, offsets, and the data."""

import itertools
import struct
from collections.abc import Sequence
from typing import Any

import numpy

from ..errors import refusal, unsupported
from .dtypes import Array

RANK = 8

_TEXT, _BLOBS = b"HRRYUTF8", b"HRRYBLOB"
_HEADER = struct.Struct("<8sq")
_ONES = (1,) * (RANK - 1)


def encode(items: Sequence[Any], is_text: bool | None = None) -> Array:
    """The first item tells whether they are all text, unless `is_text` does."""
    if is_text is None:
        is_text = not items or isinstance(items[0], str)
    try:
        pieces = list(map(str.encode, items)) if is_text else items
        if not is_text and not all(isinstance(item, (bytes, bytearray)) for item in items):
            raise TypeError
    except (TypeError, UnicodeEncodeError):
        raise _fault_in(items, is_text) from None
    offsets = itertools.accumulate(map(len, pieces), initial=0)
    head = struct.pack(
        f"<8sq{len(pieces) + 1}q", _TEXT if is_text else _BLOBS, len(pieces), *offsets
    )
    return numpy.frombuffer(b"".join([head, *pieces]), numpy.uint8).reshape(*_ONES, -1)


def _fault_in(items: Sequence[Any], is_text: bool) -> Exception:
    for index, item in enumerate(items):
        if not isinstance(item, str if is_text else (bytes, bytearray)):
            found = f"item {index} is {type(item).__name__}"
            return TypeError(f"a list must be all str or all bytes, and {found}; use a NumPy array")
        if isinstance(item, str) and any("\ud800" <= character <= "\udfff" for character in item):
            break
    return unsupported(f"string {index} has half a surrogate pair, which UTF-8 cannot hold")


def kind_of(array: Array) -> tuple[str, int] | None:
    """Returns "str" or "bytes" and the count, if a row-major uint8 array is a string tensor."""
    if array.shape[:-1] != _ONES:
        return None
    head = array.reshape(-1)[: _HEADER.size].tobytes()
    if not head.startswith((_TEXT, _BLOBS)):
        return None
    count = int.from_bytes(head[8:], "little", signed=True)
    return "str" if head.startswith(_TEXT) else "bytes", count if 0 <= count < array.size else 0


def decode(array: Array) -> list[Any]:
    form = array.tobytes()  # The sender cannot change a copy.
    magic, count = _HEADER.unpack_from(form.ljust(_HEADER.size))
    start = _HEADER.size + 8 * (count + 1)
    if count < 0 or start > len(form):
        text = f"its {len(form)} bytes cannot hold a count and that many offsets"
        raise refusal("POINTERS_INVALID", text)
    offsets, data = struct.unpack_from(f"<{count + 1}q", form, _HEADER.size), form[start:]
    if offsets[0] or offsets[-1] != len(data) or list(offsets) != sorted(offsets):
        raise refusal("POINTERS_INVALID", _lie_in(offsets, len(data)))
    is_ascii = magic == _TEXT and data.isascii()
    whole = data.decode() if is_ascii else data
    pieces: list[Any] = [whole[first:end] for first, end in zip(offsets, offsets[1:])]
    if magic == _TEXT and not is_ascii:
        for index, piece in enumerate(pieces):
            try:
                pieces[index] = piece.decode()
            except UnicodeDecodeError as failure:
                text = f"string {index} is not UTF-8 at its byte {failure.start}"
                raise refusal("TEXT_NOT_UTF8", text) from None
    return pieces


def _lie_in(offsets: Sequence[int], size: int) -> str:
    if offsets[0]:
        return f"string 0 starts at {offsets[0]}; the first offset must be 0"
    for index, (first, end) in enumerate(zip(offsets, offsets[1:])):
        if not first <= end <= size:
            return f"string {index} runs from {first} to {end}, and the data has {size} bytes"
    return f"the last string ends at {offsets[-1]}, and the data has {size} bytes"
