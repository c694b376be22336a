"""The Linux calls of shared memory.

They go straight to libc, since some builds of Python lack `os.memfd_create` and the seal constants,
and since the mmap module keeps a file descriptor for each mapping.
"""

import ctypes
import errno
import fcntl
import mmap
import os
import resource
import sys
from ctypes import c_char_p, c_int, c_long, c_size_t, c_uint, c_void_p
from typing import Any

from . import limits

PAGE = mmap.PAGESIZE
SEAL_SHRINK, SEAL_GROW, SEAL_WRITE, SEAL_FUTURE_WRITE = 2, 4, 8, 16
SEGMENT_SEALS = SEAL_SHRINK | SEAL_GROW | SEAL_FUTURE_WRITE

_F_ADD_SEALS, _F_GET_SEALS = 1033, 1034
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
_MAP_FIXED, _MAP_NORESERVE = 0x10, 0x4000
_MREMAP_MAYMOVE = 1
_TMPFS_MAGIC = 0x01021994
_READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE

_library = ctypes.CDLL(None, use_errno=True)


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(_library, name, None)
    if function is not None:
        function.restype, function.argtypes = result, arguments
    return function


_memfd_create = _bind("memfd_create", c_int, c_char_p, c_uint)
_mmap = _bind("mmap", c_long, c_void_p, c_size_t, c_int, c_int, c_int, c_long)
_mremap = _bind("mremap", c_long, c_void_p, c_size_t, c_size_t, c_int)
_mprotect = _bind("mprotect", c_int, c_void_p, c_size_t, c_int)
_munlock = _bind("munlock", c_int, c_void_p, c_size_t)
_fstatfs = _bind("fstatfs", c_int, c_int, c_void_p)


def _checked(name: str, result: int) -> int:
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, f"{name} failed: {os.strerror(number)}")
    return result


def why_unavailable() -> str | None:
    """Returns why this process cannot have shared memory, or None if it can."""
    if sys.platform != "linux" or sys.maxsize < 1 << 32 or _memfd_create is None:
        return "shared memory needs 64-bit Linux, with glibc 2.27 or later"
    try:
        fd = create_memfd(0)
        try:
            add_seals(fd, SEGMENT_SEALS)
        finally:
            os.close(fd)
    except OSError as failure:
        return f"a sealed memfd cannot be made: {failure.strerror}"
    return None


def create_memfd(size: int, name: bytes = b"hurray") -> int:
    fd = _checked("memfd_create", _memfd_create(name, _MFD_CLOEXEC | _MFD_ALLOW_SEALING))
    try:
        os.ftruncate(fd, size)
    except BaseException:
        os.close(fd)
        raise
    return fd


def add_seals(fd: int, seals: int) -> None:
    fcntl.fcntl(fd, _F_ADD_SEALS, seals)


def is_sealed_segment(fd: int) -> bool:
    """Whether `fd` is a memfd of ordinary pages that cannot shrink, and so cannot raise SIGBUS."""
    try:
        seals = fcntl.fcntl(fd, _F_GET_SEALS)
    except OSError:
        return False
    file_system = (c_long * 32)()
    if _fstatfs(fd, file_system) != 0 or file_system[0] != _TMPFS_MAGIC:
        return False
    return seals & SEGMENT_SEALS == SEGMENT_SEALS


def descriptor_limit() -> int:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit if limit > 0 else sys.maxsize


def may_keep(fd: int) -> bool:
    """Whether a segment may keep `fd` open. Segments get the lower half of the descriptor table,
    which the kernel fills from the bottom, so half is always left for connections and the user."""
    return fd < descriptor_limit() // 2


def may_map_for_one_tensor() -> bool:
    """Whether a tensor may have a mapping to itself. If not it is copied, which needs none."""
    return len(Mapping.live) < limits.map_count() // 4


def _check_map_count() -> None:
    """Leaves half of the process's mappings to the user, whose threads and arrays need them."""
    if len(Mapping.live) >= limits.map_count() // 2:
        raise OSError(errno.ENOMEM, "shared memory has half of the mappings of vm.max_map_count")


class File:
    """A descriptor that is closed when nothing refers to this, so never while a thread uses it."""

    __slots__ = ("fd", "__weakref__")
    _close = staticmethod(os.close)

    def __init__(self, fd: int) -> None:
        self.fd = fd

    def __del__(self) -> None:
        if hasattr(self, "fd"):
            self._close(self.fd)


class Mapping:
    """A range of addresses, which is unmapped when nothing refers to it."""

    __slots__ = ("address", "size", "is_private")
    # Finalizers use these, so they must outlive the module's globals when the interpreter exits.
    live: set[int] = set()
    _MADV_DONTNEED, _MADV_POPULATE_READ = 4, 22
    _madvise = _bind("madvise", c_int, c_void_p, c_size_t, c_int)
    _munmap = _bind("munmap", c_int, c_void_p, c_size_t)

    def __init__(self, address: int, size: int) -> None:
        self.address, self.size, self.is_private = address, size, False
        self.live.add(address)

    def __del__(self) -> None:
        # An interrupt may have come before the constructor ran.
        if getattr(self, "size", 0):
            self.live.discard(self.address)
            self._munmap(self.address, self.size)

    def keep_for_good(self) -> None:
        self.size = 0

    @classmethod
    def shared(cls, fd: int, size: int, read_only: bool = False) -> "Mapping":
        _check_map_count()
        access = mmap.PROT_READ if read_only else _READ_WRITE
        return cls(_checked("mmap", _mmap(0, size, access, mmap.MAP_SHARED, fd, 0)), size)

    @classmethod
    def private(cls, fd: int, size: int, offset: int = 0) -> "Mapping":
        """Shows the file's bytes until a page is written, which copies that page."""
        _check_map_count()
        flags = mmap.MAP_PRIVATE | _MAP_NORESERVE
        mapping = cls(_checked("mmap", _mmap(0, size, mmap.PROT_READ, flags, fd, offset)), size)
        # Under mlockall a writable private mapping would copy every page at once, and go stale.
        _munlock(mapping.address, size)
        _checked("mprotect", _mprotect(mapping.address, size, _READ_WRITE))
        return mapping

    def alias(self, offset: int, size: int) -> "Mapping":
        """Maps part of a shared mapping again. Unlike mmap, this works once the file is sealed."""
        address = _mremap(self.address + offset, 0, size, _MREMAP_MAYMOVE)
        return Mapping(_checked("mremap", address), size)

    def populate(self) -> None:
        """Maps all pages now, which is cheaper than a fault for each. Old kernels ignore it."""
        self._madvise(self.address, self.size, self._MADV_POPULATE_READ)

    def make_private(self, fd: int, offset: int) -> None:
        """Replaces an alias in one step, so that later writes no longer reach the file."""
        flags = mmap.MAP_PRIVATE | _MAP_NORESERVE | _MAP_FIXED
        # An interrupt can come after the call, but not between this line and the call.
        self.is_private = True
        if _mmap(self.address, self.size, _READ_WRITE, flags, fd, offset) == -1:
            self.is_private = False
            _checked("mmap", -1)

    def drop_writes(self, offset: int, size: int) -> bool:
        """Makes pages of a private mapping show the file again. Returns whether that worked."""
        return bool(self._madvise(self.address + offset, size, self._MADV_DONTNEED) == 0)
