"""The messages of the specification's network protocol, as spec/envelope.md gives them."""

import struct
from typing import NamedTuple

from ..errors import refusal
from . import descriptors, handles
from .cursor import Cursor, decode_text
from .descriptors import Descriptor
from .limits import MAX_MESSAGE_BYTES

CLIENT_HELLO, SERVER_HELLO, REQUEST, DESCRIPTOR, DATA, END, PUT, ACK, ERROR = range(1, 10)
PING, PONG, RDMA_REGISTER, RDMA_READY = range(10, 14)
ENVELOPE, INLINE = 0xF0, 0xF1
CONTROL_STREAM = 1
SMALLEST_MESSAGE_LIMIT = 128

HEADER = struct.Struct("<III")  # The type, the stream and the length of the payload.
DATA_HEADER = struct.Struct("<IIIQ")  # The same, and a data frame's offset.
_DESCRIPTOR_TAIL = struct.Struct("<QII")  # The total, the shard's index and the number of shards.
_RDMA, _GPU_DIRECT = 1 << 2, 1 << 3


class Hello(NamedTuple):
    """What a peer can hold. An empty list rules nothing out."""

    max_payload: int
    layouts: bytes = b""
    devices: bytes = b""
    classes: bytes = b""

    def check_holds(self, descriptor: Descriptor) -> None:
        if self.layouts and descriptor.layout not in self.layouts:
            text = f"the peer does not take the layout {descriptors.LAYOUTS[descriptor.layout]}"
            raise refusal("LAYOUT_UNAVAILABLE", text)
        device = descriptor.handle.device
        if (self.devices and device not in self.devices) or (
            self.classes and handles.STANDARD not in self.classes
        ):
            text = f"the peer does not take standard {handles.DEVICES[device]} memory"
            raise refusal("DEVICE_UNAVAILABLE", text)


class Request(NamedTuple):
    key: str
    device: int
    alignment: int


def frame(kind: int, stream: int, payload: bytes = b"") -> bytes:
    return HEADER.pack(kind, stream, len(payload)) + payload


def encode_hello(has_gpu: bool = False) -> bytes:
    devices = bytes([handles.CPU, handles.CUDA] if has_gpu else [handles.CPU])
    lists = bytes(descriptors.DENSE_LAYOUTS), devices, bytes([handles.STANDARD])
    counted = b"".join(len(tags).to_bytes(2, "little") + tags for tags in lists)
    return struct.pack("<IIQ", 1, MAX_MESSAGE_BYTES, 0) + counted


def decode_hello(payload: bytes, from_server: bool) -> Hello:
    cursor = Cursor(payload, "the hello")
    version = cursor.number(4)
    # A client names the newest version that it speaks, and a server the one that it has chosen.
    if version == 0 or (from_server and version != 1):
        raise refusal("PROTOCOL_VERSION_MISMATCH", f"the peer has version {version}; we speak 1")
    max_payload, capabilities = cursor.unpack("IQ")
    layouts, devices = _read_layouts(cursor), cursor.take(cursor.number(2))
    classes = cursor.take(cursor.number(2)) if cursor.remaining else b""
    if version == 1:
        cursor.finish()
        if capabilities >> 4 or capabilities & (_RDMA | _GPU_DIRECT) == _GPU_DIRECT:
            raise refusal("CAPABILITY_FLAGS_INVALID", f"the capabilities are {capabilities:#x}")
    if max_payload < SMALLEST_MESSAGE_LIMIT:
        text = f"the peer takes payloads of {max_payload} bytes; we need {SMALLEST_MESSAGE_LIMIT}"
        raise refusal("MESSAGE_LIMIT_TOO_SMALL", text)
    return Hello(max_payload, layouts, devices, classes)


def _read_layouts(cursor: Cursor) -> bytes:
    tags = bytearray()
    for _ in range(cursor.number(2)):
        tags += cursor.take(1)
        if tags[-1] in handles.PRIVATE_TAGS:
            cursor.take(cursor.number(2))
    return bytes(tags)


def encode_request(key: str, device: int = handles.CPU) -> bytes:
    """Asks for any layout, with an alignment of 64."""
    return sized(key.encode()) + struct.pack("<HBII", 0, device, 64, 0)


def decode_request(payload: bytes) -> Request:
    cursor = Cursor(payload, "the request")
    key = decode_text(cursor.sized(), "the key")
    _read_layouts(cursor)  # They are only preferences, and we do not transcode.
    device, alignment, flags = cursor.unpack("BII")
    cursor.finish()
    handles.check_tag("DEVICE_TAG", device, range(len(handles.DEVICES)))
    handles.check_alignment(alignment)
    if flags >> 2:
        raise refusal("RESERVED_FLAG_SET", f"the request's flags are {flags:#x}; it has 2 bits")
    return Request(key, device, alignment)


def encode_put(key: str, descriptor: Descriptor) -> bytes:
    total = descriptor.handle.byte_size.to_bytes(8, "little")
    return sized(key.encode()) + sized(descriptor.encoded) + total


def decode_put(payload: bytes) -> tuple[str, bytes, int]:
    """Returns the key, the encoded descriptor and the total of data bytes."""
    cursor = Cursor(payload, "the put")
    fields = decode_text(cursor.sized(), "the key"), cursor.sized(), cursor.number(8)
    cursor.finish()
    return fields


def encode_descriptor(descriptor: Descriptor) -> bytes:
    return descriptor.encoded + _DESCRIPTOR_TAIL.pack(descriptor.handle.byte_size, 0, 1)


def decode_descriptor(payload: bytes) -> tuple[bytes, int]:
    """Returns the encoded descriptor and the total of data bytes."""
    at = len(payload) - _DESCRIPTOR_TAIL.size
    if at < 0:
        raise refusal("MESSAGE_MALFORMED", f"a descriptor's message has only {len(payload)} bytes")
    total, index, count = _DESCRIPTOR_TAIL.unpack_from(payload, at)
    if index != 0 or count != 1:
        raise refusal("SHARD_MISMATCH", f"the tensor is shard {index} of {count}; expected 0 of 1")
    return payload[:at], total


def sized(data: bytes) -> bytes:
    return len(data).to_bytes(4, "little") + data
