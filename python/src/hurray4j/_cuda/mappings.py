"""GPU memory at an address, which is freed when nothing refers to it."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable
from functools import partial

from ..errors import refusal
from . import driver
from .driver import Gpu
from .reaper import REAPER

# So that an offset alone decides whether a buffer has the alignment that its handle declares.
_ALIGNMENT = 2 << 20
_PINNED = _FILE_DESCRIPTOR = _ON_DEVICE = 1
_READ, _READ_WRITE = 1, 3


class Mapping:
    """`free` runs on the reaper's thread, since the driver may wait there for all of its work."""

    __slots__ = ("gpu", "address", "size", "_free")
    _reaper = REAPER

    def __init__(self, gpu: Gpu, address: int, size: int, free: Callable[[], object]) -> None:
        self.gpu, self.address, self.size = gpu, address, size
        self._free = partial(_free_in_context, gpu, free)
        REAPER.start()

    def __del__(self) -> None:
        self._reaper.run(self._free)


def _free_in_context(gpu: Gpu, free: Callable[[], object]) -> None:
    with gpu.current():
        free()


def private(gpu: Gpu, size: int) -> Mapping:
    """Returns memory that no other process can map."""
    with gpu.current():
        address = driver.result_of("cuMemAlloc_v2", size)
    return Mapping(gpu, address, size, partial(driver.call, "cuMemFree_v2", address))


@functools.cache
def granularity(gpu: Gpu) -> int:
    """Returns what the size of every segment is a multiple of."""
    with gpu.current():
        return driver.result_of("cuMemGetAllocationGranularity", _properties(gpu), 0)


def create_segment(gpu: Gpu, size: int) -> tuple[Mapping, int]:
    """Returns new memory, and the descriptor by which a peer maps it, which the caller closes."""
    with gpu.current():
        handle = driver.result_of("cuMemCreate", size, _properties(gpu), 0)
        try:
            mapping = _map(gpu, handle, size, _READ_WRITE)
            fd = driver.result_of("cuMemExportToShareableHandle", handle, _FILE_DESCRIPTOR, 0)
        finally:
            driver.code_of("cuMemRelease", handle)
    os.set_inheritable(fd, False)
    return mapping, fd


def import_segment(gpu: Gpu, fd: int, size: int, read_only: bool) -> Mapping:
    """Maps a peer's segment. Both `fd`, which stays open, and `size` may be lies."""
    if not gpu.shares_memory:
        raise refusal("DEVICE_UNAVAILABLE", f"the driver shares no memory on cuda:{gpu.ordinal}")
    if size % granularity(gpu):
        text = f"its size is {size}, which is no multiple of {granularity(gpu)}"
        raise refusal("DEVICE_UNAVAILABLE", text)
    with gpu.current():
        handle = driver.result_of("cuMemImportFromShareableHandle", fd, _FILE_DESCRIPTOR)
        try:
            return _map(gpu, handle, size, _READ if read_only else _READ_WRITE)
        finally:
            driver.code_of("cuMemRelease", handle)


def _map(gpu: Gpu, handle: int, size: int, rights: int) -> Mapping:
    with contextlib.ExitStack() as undo:
        alignment = max(_ALIGNMENT, granularity(gpu))
        address = driver.result_of("cuMemAddressReserve", size, alignment, 0, 0)
        undo.callback(driver.call, "cuMemAddressFree", address, size)
        driver.call("cuMemMap", address, size, 0, handle, 0)
        undo.callback(driver.call, "cuMemUnmap", address, size)
        access = (ctypes.c_int * 3)(_ON_DEVICE, gpu.ordinal, rights)
        driver.call("cuMemSetAccess", address, size, access, 1)
        # PyTorch copies to another GPU directly where it can, which needs that one to have access.
        for peer in driver.gpus():
            if peer.can_access(gpu):
                access[1] = peer.ordinal
                driver.code_of("cuMemSetAccess", address, size, access, 1)
        return Mapping(gpu, address, size, undo.pop_all().close)


def _properties(gpu: Gpu) -> object:
    """A CUmemAllocationProp: the type, the handle types, the location, and 16 bytes of 0."""
    return (ctypes.c_int * 8)(_PINNED, _FILE_DESCRIPTOR, _ON_DEVICE, gpu.ordinal)
