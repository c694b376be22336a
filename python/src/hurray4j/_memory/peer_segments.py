"""The peer's segments on the host."""

import os
import weakref
from collections.abc import Callable

from .._protocol.buffers import Bytes
from ..errors import HurrayError, refusal
from . import libc
from .budget import Budget, Charge
from .libc import PAGE, File, Mapping
from .loans import Loans
from .regions import Region, private_bytes
from .windows import Window

# As many buffers with an alignment of 64 as can share a page of 4096 bytes, and one more.
_MAX_WINDOWS = 65


class PeerSegment:
    """A segment that has come on the side channel. Each mapping lasts as long as its buffers.

    One that fails its checks stays live, and every locator that names it is refused.
    """

    def __init__(self, segment_id: int, file: File, budget: Budget) -> None:
        self._name = f"segment {segment_id}"
        self._budget = budget
        self._fault: tuple[str, int] | None = None
        self._charge: Callable[[], Charge | None] = lambda: None
        self._more_windows: list[weakref.ref[Window]] = []
        try:
            self._map(file)
        except HurrayError as fault:
            self._fault = str(fault), fault.number

    def _map(self, file: File) -> None:
        if not libc.is_sealed_segment(file.fd):
            text = f"{self._name} is not sealed, or is not a memfd of ordinary pages"
            raise refusal("SEGMENT_NOT_SEALED", text)
        self._size = os.fstat(file.fd).st_size
        self._budget.check_size(self._name, self._size)
        self._pages = max(1, -(-self._size // PAGE))
        try:
            self._window = Window(file, 0, self._pages)
            # With no descriptor there are no more windows, so overlaps are copied from a mapping.
            self._source: File | Mapping = (
                file if libc.may_keep(file.fd) else Mapping.private(file.fd, self._pages * PAGE)
            )
        except OSError as failure:
            raise refusal("NO_ROOM", f"cannot map {self._name}: {failure.strerror}") from None

    def borrow(self, offset: int, size: int, lease_id: int, loans: Loans) -> tuple[Bytes, bool]:
        """Returns a buffer, and whether it is a copy."""
        if self._fault:
            raise HurrayError(*self._fault)
        if offset + size > self._size:
            text = f"{size} bytes at {offset} pass the end of {self._name}, which has {self._size}"
            raise refusal("LOCATOR_OUT_OF_BOUNDS", text)
        is_free = self._window.is_free(offset, size)
        window = self._window if is_free else self._other_window(offset, size)
        if window is None:
            copy = self._copy(offset, size)
            loans.end(lease_id)
            return copy, True
        charge = self._charge() or self._charge_whole()
        return loans.start(lease_id, window, offset, size, charge), False

    def _charge_whole(self) -> Charge:
        """A sealed segment cannot give pages back, so all of it counts while any part is held."""
        charge = Charge(self._budget, self._size)
        self._charge = weakref.ref(charge)
        self._budget.cache(charge)
        return charge

    def _other_window(self, offset: int, size: int) -> Window | None:
        """Returns None if no more mappings can be spared."""
        for reference in self._more_windows:
            window = reference()
            if window is not None and window.is_free(offset, size):
                return window
        if not isinstance(self._source, File) or not libc.may_map_for_one_tensor():
            return None
        self._more_windows = [reference for reference in self._more_windows if reference()]
        try:
            if len(self._more_windows) == _MAX_WINDOWS:
                first = offset // PAGE
                return Window(self._source, first, -(-(offset + size) // PAGE) - first)
            window = Window(self._source, 0, self._pages)
        except OSError:
            return None
        self._more_windows.append(weakref.ref(window))
        return window

    def _copy(self, offset: int, size: int) -> Bytes:
        copy = private_bytes(size, charge=Charge(self._budget, size))
        if isinstance(self._source, Mapping):
            copy[:] = Region(self._source.address + offset, size, None).as_array()
            return copy
        done = 0
        try:
            while done < size:
                done += os.preadv(self._source.fd, [copy.data[done:]], offset + done)
        except OSError as failure:
            raise refusal("NO_ROOM", f"cannot read {self._name}: {failure.strerror}") from None
        return copy
