"""Lays bytes out from the specification's tables. It checks nothing, and shares no code with Java.

A table is a string of `name:width` pairs, where the width is a number of bytes, or `f` or `d` for
a float. Keyword arguments called `raw` overwrite the field of that name, which is how a vector
gets a fault that no decoded value can express.
"""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

Fields = dict[str, Any]

U32 = 2**32 - 1
U64 = 2**64 - 1

HANDLE = "byte_size:8 alignment:4 device:1 sync_mode:1 memory_class:1 handle_reserved:1"
HEADER = (
    "magic:4 version_major:1 version_minor:1 descriptor_length:4 flags:4 type_tag:1 layout_tag:1"
    " rank:4"
)
TILES = "tile_shape:8 outer_layout:1 inner_layout:1 layout_reserved:2"
LAYOUTS = {
    0x03: "strides:8",
    0x05: "morton_bits:4",
    0x06: "nnz:8 is_sorted:1 layout_reserved:7",
    0x07: "nnz:8 layout_reserved:8",
    0x08: "nnz:8 layout_reserved:8",
    0x09: "nnz:8 mode_order:4 layout_reserved:8",
    0x0A: "page_size:4 num_pages:8 paged_axis:4 num_seqs:4 kv_role:1 layer_index:4"
    " block_table_index_type:1 layout_reserved:6",
    0x0B: "composition_rule:1 combine_op:1 layout_reserved:2 member_count:4",
    0x40: "hilbert_order:4 hilbert_rank:4",
}
PARAMETERS = "scale_buffer_index:4 zero_point_buffer_index:4 scale_type_tag:1 scheme_reserved:3"
SCHEMES = {
    0x01: "scale:f zero_point:4 scheme_reserved:4",
    0x02: "axis:4 " + PARAMETERS,
    0x03: "axis:4 block_size:4 " + PARAMETERS,
    0x04: "axis:4 block_size:4 scale_buffer_index:4",
    0x05: "axis:4 block_size:4 scale_buffer_index:4",
}
STATISTICS = (
    "computed_mask:4 statistics_reserved:4 nnz:8 sparsity_ratio:d value_min:d value_max:d"
    " value_abs_max:d value_mean:d value_stddev:d nm_n:1 nm_m:1 has_nan:1 has_inf:1"
    " statistics_reserved2:4"
)
MASK_BITS = ["nnz", "sparsity_ratio", "value_min", "value_mean", "nm_n", "has_nan"]
EXTENSION_TYPE = (
    "bit_width:4 packing_factor:1 is_float:1 is_signed:1 sign_bits:1 exponent_bits:1"
    " mantissa_bits:1 type_reserved:2 exponent_bias:4 has_nan:1 has_inf:1 type_reserved2:2"
)
FLAG_BITS = ["quantization", "shard", "extension_type", "statistics", "member_role"]


@dataclass(frozen=True)
class Sample:
    """Bytes and what they say. If `encodes`, a writer given the fields must make these bytes."""

    kind: str
    data: bytes
    fields: Fields
    encodes: bool
    # The ranges, each a start and an end, in which a writer may put other bytes.
    free_bytes: Sequence[tuple[int, int]] = ()

    def read_only(self) -> "Sample":
        return replace(self, encodes=False)

    def cut(self, end: int) -> "Sample":
        return replace(self, data=self.data[:end], encodes=False)

    def then(self, more: bytes) -> "Sample":
        return replace(self, data=self.data + more, encodes=False)


def plus(amount: int) -> Callable[[int], int]:
    """A raw value that is this far from the right one."""
    return lambda value: value + amount


def lay(table: str, fields: Fields, raw: Fields) -> bytes:
    """Lays out one table. A field with no value is 0, and a list is its elements in order."""
    out = b""
    for name, width in (column.split(":") for column in table.split()):
        value = 0 if fields.get(name) is None else fields[name]
        if name in raw:
            value = raw[name](value) if callable(raw[name]) else raw[name]
        for each in value if isinstance(value, (list, tuple)) else [value]:
            if isinstance(each, bytes):
                out += each
            elif width in "fd":
                out += struct.pack("<" + width, each)
            else:
                out += int(each).to_bytes(int(width), "little", signed=each < 0)
    return out


def numbers(width: int | str, *values: float) -> bytes:
    return lay(f"values:{width}", {"values": values}, {})


def sized(width: int, data: bytes) -> bytes:
    return numbers(width, len(data)) + data


def handle(fields: Fields, /, **raw: Any) -> Sample:
    return Sample("handle", lay(HANDLE, fields, raw), fields, not raw)


def table(buffers: Sequence[Fields], /, **raw: Any) -> Sample:
    """Raw handle fields go into the last handle."""
    data = lay("buffer_count:1", {"buffer_count": len(buffers)}, raw)
    for index, buffer in enumerate(buffers, 1):
        data += lay(HANDLE, buffer, raw if index == len(buffers) else {})
    return Sample("table", data, {"buffers": list(buffers)}, not raw)


def tiling(level: Fields, raw: Fields) -> bytes:
    data = lay(TILES, level, raw)
    data += numbers(8, *level.get("outer_strides", []), *level.get("inner_strides", []))
    return data + (tiling(level["inner"], {}) if "inner" in level else b"")


def layout(tensor: Fields, raw: Fields) -> bytes:
    tag, fields = tensor["layout_tag"], tensor["layout"]
    if tag == 0x04:
        return tiling(fields, raw)
    if tag >= 0xF0:
        data = fields["extension_data"]
        head = fields | {"extension_data_length": len(data)}
        return lay("extension_layout_id:8 extension_data_length:4", head, raw) + bytes(data)
    return lay(LAYOUTS.get(tag, ""), fields | {"hilbert_rank": len(tensor["shape"])}, raw)


def quantization(scheme: Fields, raw: Fields) -> bytes:
    symmetric = scheme.get("zero_point_buffer_index") == U32
    fields = {"scheme_version": 1, "scheme_flags": symmetric, "scale_type_tag": 0x03} | scheme
    columns = "scheme_tag:1 scheme_version:1 scheme_flags:2 "
    data = lay(columns + SCHEMES.get(scheme["scheme_tag"], ""), fields, raw)
    data += scheme.get("scheme_data", b"") + raw.get("scheme_tail", b"")
    data = data[: raw.get("scheme_end")]
    return lay("quantization_length:4", {"quantization_length": len(data)}, raw) + data


def bits_present(fields: Fields, names: list[str]) -> int:
    return sum(1 << bit for bit, name in enumerate(names) if fields[name] is not None)


def sections(tensor: Fields, raw: Fields) -> bytes:
    data = b""
    if scheme := tensor["quantization"]:
        data += quantization(scheme, raw)
    if shard := tensor["shard"]:
        data += lay("parent_shape:8 shard_offset:8", shard, raw)
    if hints := tensor["statistics"]:
        data += lay(STATISTICS, hints | {"computed_mask": bits_present(hints, MASK_BITS)}, raw)
    if private := tensor["extension_type"]:
        packing = max(1, 8 // max(1, private["bit_width"]))
        data += lay(EXTENSION_TYPE, private | {"packing_factor": packing}, raw)
    if tensor["member_role"] is not None:
        data += lay("member_role:1 member_reserved:15", tensor, raw)
    return data


def descriptor(tensor: Fields, /, **raw: Any) -> Sample:
    body = lay("shape:8 byte_offset:8", tensor, raw) + layout(tensor, raw)
    body += table(tensor["buffers"], **raw).data + sections(tensor, raw) + raw.get("tail", b"")
    header = tensor | {
        "magic": b"HRRY",
        "version_major": 1,
        "descriptor_length": 20 + len(body),
        "flags": bits_present(tensor, FLAG_BITS),
        "rank": len(tensor["shape"]),
    }
    encodes = not raw and tensor["version_minor"] == 0
    return Sample("descriptor", lay(HEADER, header, raw) + body, tensor, encodes)


def contents(tensor: Fields) -> list[bytes]:
    """The buffers that a tensor was given, or else bytes that differ from buffer to buffer."""
    sizes = enumerate(buffer["byte_size"] for buffer in tensor["buffers"])
    pattern = (bytes((16 * n + i) % 250 + 1 for i in range(size)) for n, size in sizes)
    return list(tensor.get("data", pattern))


def stream(*tensors: Fields, **raw: Any) -> Sample:
    """Raw fields go into the last descriptor."""
    data = b""
    for index, tensor in enumerate(tensors, 1):
        data += descriptor(tensor, **(raw if index == len(tensors) else {})).data
        data += b"".join(contents(tensor))
    fields = {"tensors": [tensor | {"data": contents(tensor)} for tensor in tensors]}
    encodes = not raw and all(tensor["version_minor"] == 0 for tensor in tensors)
    return Sample("stream", data, fields, encodes)
