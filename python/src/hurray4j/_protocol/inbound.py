"""Assembles the tensors that arrive on one stream."""

import functools

import numpy

from ..errors import HurrayError, quote, refusal
from . import descriptors, handles
from .buffers import Bytes, Incoming, Landing, Memory
from .descriptors import Descriptor
from .envelopes import Envelope
from .limits import MAX_NAME_BYTES

# What the objects that describe one tensor take, beside its name and its encoded descriptor.
_TENSOR_OVERHEAD_BYTES = 256


class InboundTransfer:
    """Expects `count` tensors, each as a name, a descriptor, data frames or a locator, and an end.

    The one tensor of a put or a fetch has no name on the wire, and is given `key` instead.
    """

    def __init__(self, count: int, key: str | None = None, limits_names: bool = False) -> None:
        self.tensors: dict[str, Incoming] = {}
        self.name = key
        self.header_bytes = 0
        self.progress = 0
        self.count = count
        self._limits_names = limits_names
        self._descriptor: Descriptor | None = None
        self._landing: Landing | None = None
        self._located: tuple[Bytes, bool] | None = None
        self._on_gpu: object = None
        self._filled = 0

    def on_name(self, name: str) -> None:
        if self.name is not None:
            raise _unexpected("a name came before the end of the tensor")
        if name in self.tensors:
            raise refusal("NAME_DUPLICATE", f"the name {quote(name)} comes twice")
        if self._limits_names:
            check_name(name)
        self.name = name

    def on_descriptor(self, encoded: bytes, total: int, memory: Memory) -> int:
        """Returns how many bytes this adds to `header_bytes`."""
        if self.name is None or self._descriptor is not None:
            raise _unexpected("a descriptor came without a name, or within a tensor")
        is_short = len(encoded) <= descriptors.CACHED_BYTES
        descriptor = (_check_descriptor_cached if is_short else check_descriptor)(encoded, total)
        if descriptor.handle.device == handles.CUDA and not memory.gpu.is_usable():
            raise refusal("DEVICE_UNAVAILABLE", "it is in cuda memory, which this process lacks")
        self._descriptor = descriptor
        added = len(self.name) + len(encoded) + _TENSOR_OVERHEAD_BYTES
        self.header_bytes += added
        return added

    def on_data_frame(self, offset: int, length: int, memory: Memory) -> None:
        size = self._open_descriptor("a data frame").handle.byte_size
        if self._located is not None:
            raise _unexpected("a data frame came after a locator")
        if self._landing is None:
            self._landing = memory.landing(size)
        if offset != self._filled:
            text = f"a data frame starts at byte {offset}; expected {self._filled}"
            raise refusal("DATA_OUT_OF_ORDER", text)
        if offset + length > size:
            raise _wrong_length(f"a data frame ends at byte {offset + length} of {size}")

    def read_target(self, size: int) -> memoryview:
        """Returns where the next bytes of the open data frame go."""
        assert self._landing is not None
        return self._landing.unfilled[:size]

    def on_filled(self, size: int) -> None:
        """Counts bytes that have been written to `read_target`."""
        assert self._landing is not None
        self._landing.advance(size)
        self._filled += size
        self.progress += size

    def on_locator(self, locator: Envelope, memory: Memory) -> None:
        size, alignment, device = self._open_descriptor("a locator").handle[:3]
        if self._located is not None or self._landing is not None or size == 0:
            raise _unexpected("a locator came for a buffer that is empty, or has its bytes")
        if locator.offset % alignment:
            text = f"the buffer is at byte {locator.offset}; its handle's alignment is {alignment}"
            raise refusal("LOCATOR_MISALIGNED", text)
        if device == handles.CUDA:
            self._on_gpu = memory.borrow_on_gpu(locator, size)
            self._located = numpy.empty(0, numpy.uint8), False
        else:
            self._located = memory.borrow(locator, size)

    def on_end(self) -> bool:
        """Returns whether that was the last tensor."""
        descriptor = self._open_descriptor("an end")
        size = descriptor.handle.byte_size
        if self._located is not None:
            buffer, copied = self._located
        elif self._filled != size:
            raise _wrong_length(f"the tensor ended after {self._filled} bytes of {size}")
        elif self._landing is not None and size:
            buffer, copied = self._landing.finish(), True
        else:
            buffer, copied = numpy.empty(0, numpy.uint8), False
        assert self.name is not None
        self.tensors[self.name] = Incoming(descriptor, buffer, copied, self._on_gpu)
        self.name = self._descriptor = self._landing = self._located = self._on_gpu = None
        self._filled = 0
        self.progress += 1
        return len(self.tensors) == self.count

    def _open_descriptor(self, arrival: str) -> Descriptor:
        if self._descriptor is None:
            raise _unexpected(f"{arrival} came before a descriptor")
        return self._descriptor


def check_descriptor(encoded: bytes, total: int) -> Descriptor:
    descriptor = descriptors.decode(encoded)
    if len(descriptor.encoded) != len(encoded):
        text = f"descriptor_length is {len(descriptor.encoded)}; the message has {len(encoded)}"
        raise refusal("MESSAGE_MALFORMED", text)
    handle = descriptor.handle
    if handle.device > handles.CUDA or handle.memory_class != handles.STANDARD:
        handles.check_context(handle, "ipc")
        device = handles.tag_name(handles.DEVICES, handle.device)
        place = f"{handles.tag_name(handles.MEMORY_CLASSES, handle.memory_class)} {device}"
        raise refusal(
            "DEVICE_UNAVAILABLE", f"it is in {place} memory; we take standard cpu and cuda"
        )
    if handle.sync_mode != handles.PRODUCER_SYNCED:
        text = (
            f"the sync mode is {handles.SYNC_MODES[handle.sync_mode]}; we wait for no peer's work"
        )
        raise refusal("SYNC_MODE_NOT_ON_TRANSPORT", text)
    if total != handle.byte_size:
        raise _wrong_length(f"the total is {total}; the buffer has {handle.byte_size} bytes")
    return descriptor


_check_descriptor_cached = functools.lru_cache(maxsize=1024)(check_descriptor)


def check_name(name: str) -> None:
    """Applies the limit on the names of a method and of a call's tensors."""
    if len(name) > MAX_NAME_BYTES // 4 and (size := len(name.encode())) > MAX_NAME_BYTES:
        text = f"the name {quote(name)} has {size} bytes; the limit is {MAX_NAME_BYTES}"
        raise refusal("LIMIT_EXCEEDED", text)


def check_count(count: int, limit: int) -> None:
    if count > limit:
        raise refusal("LIMIT_EXCEEDED", f"there are {count} tensors; the limit is {limit}")


def _unexpected(text: str) -> HurrayError:
    return refusal("UNEXPECTED_MESSAGE", text)


def _wrong_length(text: str) -> HurrayError:
    return refusal("DATA_LENGTH_MISMATCH", text)
