"""Maps a peer's segment, so that a tensor can be written without anyone else seeing it.

A mapping is private, and a write copies just the page that it touches. Two things keep such a copy
out of other tensors: the pages are dropped when the lease ends, and two live buffers never share a
page of one mapping. A buffer whose pages are taken goes in another mapping of the same segment.
"""

import weakref

from .libc import PAGE, File, Mapping
from .written_pages import may_be_written


class Window:
    """A private mapping of a segment from page `first`, and which of its pages are taken.

    `file` gives the segment's descriptor for as long as that is open.
    """

    __slots__ = ("mapping", "file", "first", "_taken", "__weakref__")

    def __init__(self, file: File, first: int, pages: int) -> None:
        self.mapping = Mapping.private(file.fd, pages * PAGE, first * PAGE)
        self.file, self.first = weakref.ref(file), first
        self._taken = bytearray(pages)

    def is_free(self, offset: int, size: int) -> bool:
        """Takes a range of the segment."""
        offset -= self.first * PAGE
        return self._taken.find(1, offset // PAGE, -(-(offset + size) // PAGE)) < 0

    def take(self, offset: int, size: int) -> tuple[int, int, int]:
        """Returns the address of a range of the segment, and the pages to give to `free`."""
        offset -= self.first * PAGE
        start, end = offset // PAGE, -(-(offset + size) // PAGE)
        self._taken[start:end] = b"\1" * (end - start)
        return self.mapping.address + offset, start, end

    def is_written(self, start: int, end: int) -> bool:
        return may_be_written(self.mapping.address + start * PAGE, (end - start) * PAGE)

    def free(self, start: int, end: int) -> None:
        # If the user has locked the pages, their writes cannot be dropped, and they stay taken.
        size = (end - start) * PAGE
        if not self.is_written(start, end) or self.mapping.drop_writes(start * PAGE, size):
            self._taken[start:end] = bytes(end - start)
