"""The envelope of spec/envelope.proto, which locates buffers and names operations."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..errors import quote, refusal
from . import protobuf
from .cursor import decode_text
from .protobuf import number, read_varint, sized, varint

ATTACH, LOCATE, RELEASE, RETIRE, CALL, NAME, RESULT = range(1, 8)
LIST, DELETE, WAIT, PUT_ALL, FETCH_ALL, REPLACE_ALL, FETCH_NEWER, LIST_HOLDERS = range(8, 16)
FAILURE = 20
# Between peers that both offer GPU segments, ids from here on are theirs.
FIRST_GPU_SEGMENT = 1 << 63

_KIND, _TOKEN, _LEASE_ID, _SEGMENT_ID, _OFFSET = range(1, 6)
_DEVICE_UUID, _DEDICATED, _MORE_LEASES = 7, 9, 10
_GPU_SEGMENTS, _GPU_UUIDS, _SEGMENT_SIZE, _READ_ONLY = range(30, 34)
_NAME, _COUNT, _METADATA, _TIMEOUT_MICROS, _AFTER, _DEVICE_TAG, _LISTING = range(12, 19)
_VERSION, _DELETED_KEYS = 50, 51
_WANTS_FAILURES, _FAILURE, _WANTS_TIMING, _TIMING = range(60, 64)
_WANTS_INLINE = 70
_NUMBERS = {
    _KIND: "kind",
    _LEASE_ID: "lease_id",
    _SEGMENT_ID: "segment_id",
    _OFFSET: "offset",
    _DEDICATED: "dedicated",
    _MORE_LEASES: "more_leases",
    _COUNT: "count",
    _TIMEOUT_MICROS: "timeout_micros",
    _DEVICE_TAG: "device_tag",
    _GPU_SEGMENTS: "gpu_segments",
    _SEGMENT_SIZE: "segment_size",
    _READ_ONLY: "read_only",
    _VERSION: "version",
    _WANTS_FAILURES: "wants_failures",
    _WANTS_TIMING: "wants_timing",
    _WANTS_INLINE: "wants_inline",
}
_BYTES = {_TOKEN: "token", _DEVICE_UUID: "device_uuid", _LISTING: "listing", _FAILURE: "failure"}
_TEXTS = {_NAME: "name", _AFTER: "after"}
_REMEMBERED_BYTES = 128
_MORE_LEASES_KEY, _TIMEOUT_KEY = varint(_MORE_LEASES << 3), varint(_TIMEOUT_MICROS << 3)
# How a locator and a release begin: the kind, and the key of the lease id.
_LEASE_STARTS = _LOCATE_START, _RELEASE_START = b"\x08\x02\x18", b"\x08\x03\x18"

# These fields are appended to an encoded envelope.
WANTS_FAILURES, WANTS_INLINE = number(_WANTS_FAILURES, 1), number(_WANTS_INLINE, 1)


class Envelope:
    """A decoded envelope, which nobody may change. A missing field has the value below."""

    kind = lease_id = segment_id = offset = dedicated = more_leases = 0
    count = timeout_micros = device_tag = gpu_segments = segment_size = read_only = version = 0
    wants_failures = wants_timing = wants_inline = 0
    token = device_uuid = listing = failure = b""
    gpu_uuids: Sequence[bytes] = ()
    name = ""
    after: str | None = None
    metadata: Mapping[str, str] = {}


class ListedTensor(NamedTuple):
    key: str
    descriptor: bytes
    byte_size: int


def decode(payload: bytes) -> Envelope:
    """Peers send the same few envelopes again and again, so short ones are remembered. A locator
    or a release has a new lease id each time, so what follows that is remembered."""
    if len(payload) > _REMEMBERED_BYTES:
        return _decode(payload)
    if payload[:3] not in _LEASE_STARTS:
        return _decode_remembered(payload)
    try:
        lease_id, at = read_varint(payload, 3)
    except IndexError:
        return _decode(payload)
    envelope = Envelope()
    rest = _decode_remembered(payload[:2] + payload[at:]).__dict__
    envelope.__dict__ = {"lease_id": lease_id, **rest}
    return envelope


def _decode(payload: bytes) -> Envelope:
    envelope = Envelope()
    fields = envelope.__dict__
    for field, value in protobuf.decode(payload):
        if isinstance(value, int):
            if field in _NUMBERS:
                fields[_NUMBERS[field]] = value
        elif field in _TEXTS:
            fields[_TEXTS[field]] = decode_text(value, "a name")
        elif field in _BYTES:
            fields[_BYTES[field]] = value
        elif field == _GPU_UUIDS:
            fields.setdefault("gpu_uuids", []).append(value)
        elif field == _METADATA:
            _add_metadata(fields.setdefault("metadata", {}), dict(protobuf.decode(value)))
    return envelope


_decode_remembered = functools.lru_cache(maxsize=1024)(_decode)


def _add_metadata(metadata: dict[str, str], pair: dict[int, protobuf.Field]) -> None:
    key = decode_text(_bytes_of(pair, 1), "a metadata key")
    if key in metadata:
        raise refusal("NAME_DUPLICATE", f"the metadata key {quote(key)} comes twice")
    metadata[key] = decode_text(_bytes_of(pair, 2), f"the metadata value of {quote(key)}")


def decode_listing(listing: bytes) -> tuple[list[ListedTensor], bool]:
    """Returns one page of keys, and whether more follow."""
    page, more = [], False
    for field, value in protobuf.decode(listing):
        if field == 1 and isinstance(value, bytes):
            entry = dict(protobuf.decode(value))
            key, size = decode_text(_bytes_of(entry, 1), "a key"), entry.get(3)
            page.append(
                ListedTensor(key, _bytes_of(entry, 2), size if isinstance(size, int) else 0)
            )
        elif field == 2 and isinstance(value, int):
            more = bool(value)
    return page, more


def _bytes_of(fields: dict[int, protobuf.Field], field: int) -> bytes:
    value = fields.get(field)
    return value if isinstance(value, bytes) else b""


def attach(token: bytes = b"") -> bytes:
    return number(_KIND, ATTACH) + (sized(_TOKEN, token) if token else b"")


def gpu_attach_fields(uuids: Sequence[bytes]) -> bytes:
    return number(_GPU_SEGMENTS, 1) + b"".join(sized(_GPU_UUIDS, uuid) for uuid in uuids)


def gpu_locator_fields(uuid: bytes, segment_size: int) -> bytes:
    return sized(_DEVICE_UUID, uuid) + number(_SEGMENT_SIZE, segment_size)


def locate(lease_id: int, segment_id: int, offset: int) -> bytes:
    return _LOCATE_START + varint(lease_id) + _place(segment_id, offset)


@functools.lru_cache(maxsize=1024)
def _place(segment_id: int, offset: int) -> bytes:
    return number(_SEGMENT_ID, segment_id) + number(_OFFSET, offset)


def release(lease_id: int, more_leases: int) -> bytes:
    start = _RELEASE_START + varint(lease_id)
    return start + _MORE_LEASES_KEY + varint(more_leases) if more_leases else start


def retire(segment_id: int) -> bytes:
    return number(_KIND, RETIRE) + number(_SEGMENT_ID, segment_id)


def encode(
    kind: int,
    name: str = "",
    count: int = 0,
    metadata: Mapping[str, str] | None = None,
    timeout_micros: int = 0,
    after: str | None = None,
) -> bytes:
    """Encodes an operation, a result or a name."""
    out = (_start_remembered if len(name) <= _REMEMBERED_BYTES else _start)(kind, name, count)
    if metadata:
        for key, value in metadata.items():
            if not isinstance(key, str) or not isinstance(value, str):
                raise TypeError(f"metadata maps str to str; found {key!r}: {type(value).__name__}")
            out += sized(_METADATA, sized(1, key.encode()) + sized(2, value.encode()))
    if timeout_micros:
        out += _TIMEOUT_KEY + varint(timeout_micros)
    return out if after is None else out + sized(_AFTER, after.encode())


def timing(queue_nanos: int, method_nanos: int) -> bytes:
    """Returns the field of a result that says where its call spent its time."""
    return sized(_TIMING, number(1, queue_nanos) + number(2, method_nanos))


def failure(fields: bytes) -> bytes:
    return number(_KIND, FAILURE) + sized(_FAILURE, fields)


def fetch_all(prefix: str, device: int) -> bytes:
    return encode(FETCH_ALL, prefix) + number(_DEVICE_TAG, device)


def fetch_newer(prefix: str, device: int, version: int, timeout_micros: int) -> bytes:
    start = encode(FETCH_NEWER, prefix, timeout_micros=timeout_micros)
    return start + number(_DEVICE_TAG, device) + number(_VERSION, version)


def fetch_result(count: int, version: int) -> bytes:
    return encode(RESULT, count=count) + number(_VERSION, version)


def replace_result(deleted_keys: int) -> bytes:
    return encode(RESULT) + number(_DELETED_KEYS, deleted_keys)


def _start(kind: int, name: str, count: int) -> bytes:
    named = sized(_NAME, name.encode()) if name else b""
    return number(_KIND, kind) + named + number(_COUNT, count)


_start_remembered = functools.lru_cache(maxsize=1024)(_start)


def listing_entry(tensor: ListedTensor) -> bytes:
    fields = sized(1, tensor.key.encode()) + sized(2, tensor.descriptor)
    return sized(1, fields + number(3, tensor.byte_size))


def listing_result(entries: Sequence[bytes], more: bool, used: int, limit: int) -> bytes:
    listing = b"".join(entries) + number(2, more) + number(3, used) + number(4, limit)
    return number(_KIND, RESULT) + sized(_LISTING, listing)
