"""The optional sections of a descriptor that leave the meaning of its elements unchanged."""

from typing import Any, NamedTuple

from ..errors import refusal
from .cursor import Cursor

DYNAMIC = (1 << 64) - 1

# The fields of the statistics in their order, each with its bit of the computed mask.
_STATISTICS = {
    "nnz": 0,
    "sparsity_ratio": 1,
    "value_min": 2,
    "value_max": 2,
    "value_abs_max": 2,
    "value_mean": 3,
    "value_stddev": 3,
    "nm_n": 4,
    "nm_m": 4,
    "has_nan": 5,
    "has_inf": 5,
}


class Shard(NamedTuple):
    parent_shape: tuple[int, ...]
    shard_offset: tuple[int, ...]


def read_shard(cursor: Cursor, shape: tuple[int, ...]) -> Shard:
    shard = Shard(cursor.unpack(f"{len(shape)}Q"), cursor.unpack(f"{len(shape)}Q"))
    for axis, (size, parent, offset) in enumerate(zip(shape, *shard)):
        if DYNAMIC in (size, parent):
            raise refusal("SHARD_DYNAMIC", f"dimension {axis} is dynamic; a shard's must be known")
        if offset + size > parent:
            text = f"dimension {axis} has {size} elements from {offset}; the parent has {parent}"
            raise refusal("SHARD_OUT_OF_BOUNDS", text)
    return shard


def read_statistics(cursor: Cursor) -> dict[str, Any]:
    """Returns the fields that the mask says were computed."""
    mask = cursor.number(4)
    if mask >> 6:
        raise refusal("RESERVED_FLAG_SET", f"the statistics' mask is {mask:#x}; it has 6 bits")
    cursor.reserved(4)
    values = zip(_STATISTICS.items(), cursor.unpack("Q6d4B"))
    cursor.reserved(4)
    fields = {name: value for (name, bit), value in values if mask >> bit & 1}
    for name in fields.keys() & {"has_nan", "has_inf"}:
        fields[name] = bool(_zero_or_one(name, fields[name], "FIELD_OUT_OF_RANGE"))
    if not fields.get("value_stddev", 0) >= 0:
        text = f"value_stddev is {fields['value_stddev']}; it must be 0 or more"
        raise refusal("STATISTICS_INVALID", text)
    if fields.get("nm_n", 0) > fields.get("nm_m", 0):
        text = f"nm_n is {fields['nm_n']}; it must be at most nm_m, {fields['nm_m']}"
        raise refusal("STATISTICS_INVALID", text)
    return fields


def read_member_role(cursor: Cursor) -> int:
    role = _zero_or_one("member_role", cursor.number(1), "MEMBER_ROLE_INVALID")
    cursor.reserved(15)
    return role


def _zero_or_one(name: str, value: int, code: str) -> int:
    if value > 1:
        raise refusal(code, f"{name} is {value}; it must be 0 or 1")
    return value
