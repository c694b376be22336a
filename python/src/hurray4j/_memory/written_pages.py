"""Asks the kernel whether pages of a private mapping have been written.

That costs a tenth of dropping the pages and faulting them in again, and nearly all never are.
"""

import contextlib
import ctypes
import functools
import os

from .libc import PAGE

# In /proc/self/pagemap a page has 8 bytes, and the last of them has these bits.
_PRESENT, _SWAPPED, _OF_FILE = 0x80, 0x40, 0x20
_UNWRITTEN = bytes(
    flags for flags in range(256) if not flags & _SWAPPED and (flags & _OF_FILE or flags < _PRESENT)
)
_MOST_PAGES = 1 << 17


def may_be_written(address: int, size: int) -> bool:
    """Whether any of these pages may differ from its file's. Both numbers are whole pages."""
    fd, first, pages = _pagemap(), address // PAGE, size // PAGE
    if fd is None:
        return True
    while pages > 0:
        wanted = 8 * (pages if pages < _MOST_PAGES else _MOST_PAGES)
        try:
            entries = os.pread(fd, wanted, 8 * first)
        except OSError:
            return True
        if len(entries) != wanted or entries[7::8].translate(None, _UNWRITTEN):
            return True
        first, pages = first + _MOST_PAGES, pages - _MOST_PAGES
    return False


@functools.cache
def _pagemap() -> int | None:
    """Returns None where the kernel does not tell, as in some sandboxes and after setuid."""
    try:
        fd = os.open("/proc/self/pagemap", os.O_RDONLY)
    except OSError:
        return None
    written = ctypes.c_char(1)
    with contextlib.suppress(OSError):
        if os.pread(fd, 8, ctypes.addressof(written) // PAGE * 8)[7:].translate(None, _UNWRITTEN):
            return fd
    os.close(fd)
    return None


def _forget_parents_pagemap() -> None:
    if _pagemap.cache_info().currsize and (fd := _pagemap()) is not None:
        os.close(fd)
    _pagemap.cache_clear()


os.register_at_fork(after_in_child=_forget_parents_pagemap)
