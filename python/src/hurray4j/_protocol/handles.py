"""Buffer handles and buffer tables, as spec/handle.md gives them."""

import struct
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..errors import refusal

DEVICES = "cpu cuda rocm metal vulkan webgpu hexagon level_zero opencl".split()
SYNC_MODES = ["producer_synced", "event", "consumer_stream"]
MEMORY_CLASSES = ["standard", "host_pinned", "unified", "peer"]
PRIVATE_TAGS = range(0xF0, 0xFF)
CPU = STANDARD = PRODUCER_SYNCED = 0
CUDA = 1

_LAYOUT = struct.Struct("<QIBBBB")
HANDLE_BYTES = _LAYOUT.size
_WITH_PEER_CLASS = {"cuda", "rocm", "vulkan", "level_zero"}
_WITHOUT_IPC_EVENTS = {"webgpu", "hexagon", "opencl"}


class Handle(NamedTuple):
    byte_size: int
    alignment: int
    device: int = CPU
    sync_mode: int = PRODUCER_SYNCED
    memory_class: int = STANDARD

    def encode(self) -> bytes:
        return _LAYOUT.pack(*self, 0)


def tag_name(names: Sequence[str], tag: int) -> str:
    return names[tag] if tag < len(names) else f"private(0x{tag:02X})"


def check_tag(field: str, tag: int, named: Collection[int], may_be_private: bool = True) -> None:
    """Refuses an unassigned tag, with the code RESERVED_`field` or INVALID_`field`."""
    if tag not in named and not (may_be_private and tag in PRIVATE_TAGS):
        kind = "INVALID" if tag in (0x00, 0xFF) else "RESERVED"
        subject = field.lower().replace("_", " ")
        raise refusal(f"{kind}_{field}", f"the {subject} is 0x{tag:02X}, which is not assigned")


def check_alignment(alignment: int) -> None:
    if alignment.bit_count() != 1:
        text = f"the alignment is {alignment}; it must be a power of two"
        raise refusal("ALIGNMENT_NOT_POWER_OF_TWO", text)


def decode_handle(data: bytes) -> Handle:
    if len(data) < HANDLE_BYTES:
        raise refusal("HANDLE_TRUNCATED", f"a handle needs 16 bytes; found {len(data)}")
    size, alignment, device, sync_mode, memory_class, reserved = _LAYOUT.unpack_from(data)
    check_alignment(alignment)
    if size and alignment < 64:
        text = f"the alignment is {alignment}; a buffer that is not empty needs 64 or more"
        raise refusal("ALIGNMENT_BELOW_MINIMUM", text)
    check_tag("DEVICE_TAG", device, range(len(DEVICES)))
    check_tag("SYNC_MODE", sync_mode, range(len(SYNC_MODES)), may_be_private=False)
    if device == CPU and sync_mode != PRODUCER_SYNCED:
        text = f"the sync mode is {SYNC_MODES[sync_mode]}; cpu needs producer_synced"
        raise refusal("SYNC_MODE_ON_CPU", text)
    check_tag("MEMORY_CLASS", memory_class, range(len(MEMORY_CLASSES)))
    if not _has_class(device, memory_class):
        text = f"{tag_name(DEVICES, device)} has no class {tag_name(MEMORY_CLASSES, memory_class)}"
        raise refusal("MEMORY_CLASS_NOT_ON_DEVICE", text)
    if reserved:
        raise refusal("RESERVED_BYTE_SET", f"byte 15 of a handle is {reserved}; it must be 0")
    return Handle(size, alignment, device, sync_mode, memory_class)


def _has_class(device: int, memory_class: int) -> bool:
    if memory_class == STANDARD:
        return True
    if device in PRIVATE_TAGS or memory_class in PRIVATE_TAGS:
        return device in PRIVATE_TAGS and memory_class in PRIVATE_TAGS
    if MEMORY_CLASSES[memory_class] == "peer":
        return DEVICES[device] in _WITH_PEER_CLASS
    return DEVICES[device] != "webgpu"


def decode_table(data: bytes) -> tuple[Handle, ...]:
    """Reads a count byte and that many handles."""
    end = 1 + HANDLE_BYTES * data[0] if data else 1
    if len(data) < end:
        raise refusal("TABLE_TRUNCATED", f"the buffer table needs {end} bytes; found {len(data)}")
    handles = tuple(
        decode_handle(data[at : at + HANDLE_BYTES]) for at in range(1, end, HANDLE_BYTES)
    )
    if len({handle.device for handle in handles}) > 1:
        raise refusal("MIXED_DEVICES", "the buffers of one tensor name different devices")
    if len({handle.memory_class for handle in handles}) > 1:
        raise refusal("MIXED_MEMORY_CLASSES", "the buffers of one tensor name different classes")
    return handles


def encode_table(handles: Sequence[Handle]) -> bytes:
    return bytes([len(handles)]) + b"".join(handle.encode() for handle in handles)


def check_context(handle: Handle, transport: str, allow_private: bool = False) -> None:
    """Applies the rules that depend on how a handle came: "in-process", "ipc" or "network"."""
    device, sync_mode = tag_name(DEVICES, handle.device), SYNC_MODES[handle.sync_mode]
    if handle.device in PRIVATE_TAGS and not allow_private:
        raise refusal("PRIVATE_NOT_AGREED", f"the device is {device}, which was not agreed")
    if transport == "in-process" or handle.sync_mode == PRODUCER_SYNCED:
        return
    if transport != "ipc" or sync_mode != "event" or device in _WITHOUT_IPC_EVENTS:
        text = f"the sync mode {sync_mode} of {device} cannot cross by {transport}"
        raise refusal("SYNC_MODE_NOT_ON_TRANSPORT", text)
