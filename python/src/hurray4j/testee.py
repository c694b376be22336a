"""Lets `hurray4j conformance -- python3 -m hurray4j.testee` check this package.

It speaks conformance-vectors/protocol.md. It reads handles, tables, and descriptors of the dense
layouts, sends and takes such tensors, and declares the rest unsupported. It gives rule codes, and
no warnings.
"""

import json
import math
import sys
from collections.abc import Sequence
from typing import Any

from ._checks import client_testee
from ._protocol import descriptors, handles
from ._protocol.descriptors import Descriptor
from ._protocol.handles import Handle
from .errors import HurrayError, UnsupportedError

Json = dict[str, Any]

_TAGS = {
    "device": handles.DEVICES,
    "sync_mode": handles.SYNC_MODES,
    "memory_class": handles.MEMORY_CLASSES,
}
_SECTIONS = "quantization", "shard", "statistics", "extension_type", "member_role"
_UNSUPPORTED: Json = {"unsupported": True}


def answer(request: Json) -> Json:
    try:
        return _use_client(request) if request["kind"] == "client" else _use_codec(request)
    except UnsupportedError:
        return _UNSUPPORTED
    except HurrayError as error:
        return {"valid": False, "code": error.code, "message": str(error)}
    except ConnectionError as failure:
        return {"valid": False, "message": str(failure)}


def _use_codec(request: Json) -> Json:
    kind, context = request["kind"], request["context"]
    if kind not in ("handle", "table", "descriptor") or context["deep"]:
        return _UNSUPPORTED
    if request["op"] == "decode":
        fields, found = _decode(kind, bytes.fromhex(request["hex"]))
        for handle in found:
            handles.check_context(handle, context["transport"], context["allow_private"])
        return {"valid": True, **fields}
    data = _encode(kind, request["fields"])
    if data is None:
        return _UNSUPPORTED
    _decode(kind, data)  # A writer refuses what a reader would.
    return {"valid": True, "hex": data.hex()}


def _use_client(request: Json) -> Json:
    if request["op"] not in client_testee.OPERATIONS:
        return _UNSUPPORTED
    return {"valid": True, **client_testee.carry_out(request)}


def _decode(kind: str, data: bytes) -> tuple[Json, Sequence[Handle]]:
    if kind == "handle":
        handle = handles.decode_handle(data)
        return _handle_fields(handle), [handle]
    if kind == "table":
        table = handles.decode_table(data)
        return {"buffers": list(map(_handle_fields, table))}, table
    descriptor = descriptors.decode(data)
    return _descriptor_fields(descriptor), [descriptor.handle]


def _handle_fields(handle: Handle) -> Json:
    tags = {name: handles.tag_name(names, getattr(handle, name)) for name, names in _TAGS.items()}
    return {"byte_size": str(handle.byte_size), "alignment": handle.alignment, **tags}


def _descriptor_fields(descriptor: Descriptor) -> Json:
    is_strided = descriptor.layout == descriptors.STRIDED
    shard, statistics = descriptor.shard, descriptor.statistics
    return {
        "version_minor": descriptor.version_minor,
        "type_tag": descriptor.element.tag,
        "layout_tag": descriptor.layout,
        "shape": _decimals(descriptor.shape),
        "byte_offset": str(descriptor.byte_offset),
        "layout": {"strides": _decimals(descriptor.strides)} if is_strided else {},
        "buffers": [_handle_fields(descriptor.handle)],
        "shard": shard and {name: _decimals(sizes) for name, sizes in shard._asdict().items()},
        "statistics": statistics and {k: _statistic(k, v) for k, v in statistics.items()},
        "member_role": descriptor.member_role,
    }


def _decimals(numbers: Sequence[int]) -> list[str]:
    return list(map(str, numbers))


def _statistic(name: str, value: float) -> object:
    # JSON's own spellings of NaN and the infinities are the protocol's, once they are strings.
    return json.dumps(value) if name == "nnz" or not math.isfinite(value) else value


def _encode(kind: str, fields: Json) -> bytes | None:
    if kind == "handle":
        return _handle_of(fields).encode()
    table = handles.encode_table(list(map(_handle_of, fields["buffers"])))
    if kind == "table":
        return table
    layout = fields["layout_tag"]
    if layout not in descriptors.DENSE_LAYOUTS or any(fields.get(s) is not None for s in _SECTIONS):
        return None
    shape = tuple(map(int, fields["shape"]))
    header = descriptors.Header(fields["version_minor"], 0, fields["type_tag"], layout, shape)
    strides = list(map(int, fields["layout"].get("strides", ())))
    return descriptors.encode(header, int(fields["byte_offset"]), strides, table)


def _handle_of(fields: Json) -> Handle:
    tags = [
        next(tag for tag in range(256) if handles.tag_name(names, tag) == fields[name])
        for name, names in _TAGS.items()
    ]
    return Handle(int(fields["byte_size"]), fields["alignment"], *tags)


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        print(json.dumps(answer(json.loads(line))), flush=True)
