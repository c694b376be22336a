"""Maps the peer's segments, so that a tensor can be written without anyone else seeing it.

A mapping is private, and a write copies just the page that it touches. Two things keep such a copy
out of other tensors: the pages are dropped when the lease ends, and two live buffers never share a
page of one mapping. A buffer whose pages are taken goes in another mapping of the same segment.
"""

import os
import weakref
from collections.abc import Callable

import numpy

from .._protocol.buffers import Bytes
from ..errors import HurrayError, refusal
from . import libc
from .budget import Budget, Charge
from .forks import SharedRegion
from .libc import PAGE, Mapping
from .regions import Region, private_bytes
from .written_pages import may_be_written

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

    def free(self, start: int, end: int) -> None:
        """Takes pages that are counted from the window's own start."""
        offset, size = start * PAGE, (end - start) * PAGE
        is_written = may_be_written(self.mapping.address + offset, size)
        # If the user has locked the pages, their writes cannot be dropped, and they stay taken.
        if not is_written or self.mapping.drop_writes(offset, size):
            self.taken[start:end] = bytes(end - start)


class Loan:
    """Takes pages of a window for one borrowed buffer, and keeps its segment charged."""

    __slots__ = ("lease_id", "window", "start", "end", "charge")

    def __init__(
        self, lease_id: int, window: _Window, first: int, end: int, charge: Charge
    ) -> None:
        self.lease_id, self.window, self.charge = lease_id, window, charge
        self.start, self.end = first - window.first, end - window.first
        window.taken[self.start : self.end] = b"\1" * (end - first)


def free_pages(loans: list[Loan]) -> None:
    """Drops what was written to the pages of these loans, and lets other buffers have them."""
    window, start, end = loans[0].window, loans[0].start, loans[0].end
    for loan in loans[1:]:
        # The tensors of one call mostly lie side by side, and are then freed together.
        if loan.window is window and loan.start == end:
            end = loan.end
        elif loan.window is window and loan.end == start:
            start = loan.start
        else:
            window.free(start, end)
            window, start, end = loan.window, loan.start, loan.end
    window.free(start, end)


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
        self, offset: int, size: int, lease_id: int, on_end: Callable[[Loan], None]
    ) -> tuple[Bytes, bool]:
        """Returns a buffer, and whether it is a copy. `on_end` gets the loan once no array needs
        it, and must see that its pages are freed."""
        if self._fault:
            raise HurrayError(*self._fault)
        if offset + size > self._size:
            text = f"{size} bytes at {offset} pass the end of {self._name}, which has {self._size}"
            raise refusal("LOCATOR_OUT_OF_BOUNDS", text)
        first, end = offset // PAGE, -(-(offset + size) // PAGE)
        window, charge = self._window, self._charge() or self._charge_whole()
        if window.taken.find(1, first, end) >= 0:
            if self._pristine is not None:
                copy = private_bytes(size, charge=Charge(self._budget, size))
                copy[:] = Region(self._pristine.address + offset, size, None).as_array()
                on_end(Loan(lease_id, window, 0, 0, charge))
                return copy, True
            window = self._other_window(first, end)
        address = window.mapping.address + offset - window.first * PAGE
        loan = Loan(lease_id, window, first, end, charge)
        return numpy.asarray(SharedRegion(address, size, loan, on_end)), False

    def _charge_whole(self) -> Charge:
        """A sealed segment cannot give pages back, so all of it counts while any part is held."""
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
