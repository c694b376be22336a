"""Maps the peer's segments, so that a tensor can be written without anyone else seeing it.

A mapping is private, and a write copies just the page that it touches. Two things keep such a copy
out of other tensors: the pages are dropped when the lease ends, and two live buffers never share a
page of one mapping. A buffer whose pages are taken goes in another mapping of the same segment.
"""

import os
import weakref
from collections.abc import Callable

from .._protocol.buffers import Bytes
from ..errors import HurrayError, refusal
from . import libc
from .budget import Budget, Charge
from .forks import SharedRegion
from .libc import PAGE, Mapping
from .regions import Region, private_bytes

# As many buffers with an alignment of 64 as can share a page of 4096 bytes, and one more.
_MAX_WINDOWS = 65


class _Window:
    """A private mapping of a segment from page `first`, and which of its pages are taken."""

    __slots__ = ("mapping", "first", "taken", "__weakref__")

    def __init__(self, fd: int, first: int, pages: int) -> None:
        self.mapping = Mapping.private(fd, pages * PAGE, first * PAGE)
        self.first = first
        self.taken = bytearray(pages)

    def is_free(self, first: int, end: int) -> bool:
        return self.taken.find(1, first - self.first, end - self.first) < 0


class _Loan:
    """Takes the pages of one borrowed buffer. Its lease ends when nothing refers to it."""

    __slots__ = ("_window", "_start", "_end", "_charge", "_lease_id", "_on_end")
    _PAGE = PAGE

    def __init__(
        self,
        window: _Window,
        pages: tuple[int, int],
        charge: Charge,
        lease_id: int,
        on_end: Callable[[int], None],
    ) -> None:
        self._window, self._charge, self._lease_id, self._on_end = window, charge, lease_id, on_end
        self._start, self._end = pages[0] - window.first, pages[1] - window.first
        window.taken[self._start : self._end] = b"\1" * (self._end - self._start)

    def __del__(self) -> None:
        pages = self._end - self._start
        # If the user has locked the pages, their writes cannot be dropped, and they stay taken.
        if self._window.mapping.drop_writes(self._start * self._PAGE, pages * self._PAGE):
            self._window.taken[self._start : self._end] = b"\0" * pages
        self._on_end(self._lease_id)


class PeerSegment:
    """A segment that has come on the side channel. It owns `fd`.

    One that fails its checks stays live, and every locator that names it is refused.
    """

    def __init__(self, segment_id: int, fd: int, budget: Budget) -> None:
        self._name = f"segment {segment_id}"
        self._budget = budget
        self._fd: int | None = fd
        self._fault: tuple[str, int] | None = None
        self._charge: Callable[[], Charge | None] = lambda: None
        self._more_windows: list[weakref.ref[_Window]] = []
        self._pristine: Mapping | None = None
        try:
            self._map(fd)
        except HurrayError as fault:
            self._fault = str(fault), fault.number
        if self._fault or self._pristine:
            self.close()

    def _map(self, fd: int) -> None:
        if not libc.is_sealed_segment(fd):
            text = f"{self._name} is not sealed, or is not a memfd of ordinary pages"
            raise refusal("SEGMENT_NOT_SEALED", text)
        self._size = os.fstat(fd).st_size
        self._budget.check_size(self._name, self._size)
        self._pages = max(1, -(-self._size // PAGE))
        try:
            self._window = _Window(fd, 0, self._pages)
            if not libc.may_keep(fd):
                # With no descriptor there can be no more windows, so overlaps are copied from this.
                self._pristine = Mapping.private(fd, self._pages * PAGE)
        except OSError as failure:
            raise refusal("NO_ROOM", f"cannot map {self._name}: {failure.strerror}") from None

    def close(self) -> None:
        """Closes the descriptor. Each mapping lasts as long as the buffers in it."""
        fd, self._fd = self._fd, None
        if fd is not None:
            os.close(fd)

    def borrow(
        self, offset: int, size: int, lease_id: int, on_end: Callable[[int], None]
    ) -> tuple[Bytes, bool]:
        """Returns a buffer, and whether it is a copy. `on_end` gets the id when the lease ends."""
        if self._fault:
            raise HurrayError(*self._fault)
        if offset + size > self._size:
            text = f"{size} bytes at {offset} pass the end of {self._name}, which has {self._size}"
            raise refusal("LOCATOR_OUT_OF_BOUNDS", text)
        pages = offset // PAGE, -(-(offset + size) // PAGE)
        window = self._window
        if not window.is_free(*pages):
            if self._pristine is not None:
                copy = private_bytes(size, charge=Charge(self._budget, size))
                copy[:] = Region(self._pristine.address + offset, size, None).as_array()
                on_end(lease_id)
                return copy, True
            window = self._other_window(*pages)
        loan = _Loan(window, pages, self._whole_charge(), lease_id, on_end)
        address = window.mapping.address + offset - window.first * PAGE
        return SharedRegion(address, size, loan).as_array(), False

    def _whole_charge(self) -> Charge:
        """A sealed segment cannot give pages back, so all of it counts while any part is held."""
        charge = self._charge()
        if charge is None:
            charge = Charge(self._budget, self._size)
            self._charge = weakref.ref(charge)
        return charge

    def _other_window(self, first: int, end: int) -> _Window:
        for reference in self._more_windows:
            window = reference()
            if window is not None and window.is_free(first, end):
                return window
        self._more_windows = [reference for reference in self._more_windows if reference()]
        assert self._fd is not None
        try:
            if len(self._more_windows) == _MAX_WINDOWS:
                return _Window(self._fd, first, end - first)
            window = _Window(self._fd, 0, self._pages)
        except OSError as failure:
            raise refusal("NO_ROOM", f"cannot map {self._name} again: {failure.strerror}") from None
        self._more_windows.append(weakref.ref(window))
        return window
