"""The buffers that we have borrowed from one peer, from the last array's end to their release."""

import math
import sys
import weakref
from collections import deque
from collections.abc import Callable

import numpy

from .._protocol.buffers import Bytes
from .budget import Charge
from .forks import FORKS
from .regions import Region
from .windows import Window


class Loan(weakref.ref[Region]):
    """Refers weakly to a borrowed buffer, which has a window's pages from `start` to `end`."""

    __slots__ = ("lease_id", "window", "start", "end", "epoch")
    lease_id: int
    window: Window
    start: int
    end: int
    epoch: float


class Loans:
    """`notify` is called from finalizers when there is news. It is None once nobody takes that.

    A loan is queued by a callback that runs no bytecode, so a KeyboardInterrupt cannot lose it.
    """

    _is_finalizing = staticmethod(sys.is_finalizing)

    def __init__(self) -> None:
        self.notify: Callable[[], None] | None = None
        self.ended: deque[Loan] = deque()
        # The leases that have ended and had no pages.
        self.ended_ids: deque[int] = deque()
        self._released: list[Loan] = []
        FORKS.register(self)

    def start(self, lease_id: int, window: Window, offset: int, size: int, charge: Charge) -> Bytes:
        """Returns the buffer at an offset of the window's segment."""
        address, start, end = window.take(offset, size)
        region = Region(address, size, None)
        # Callbacks run from the newest to the oldest, so the loan is queued before it is announced.
        announcement = weakref.ref(region, self.announce)
        loan = Loan(region, self.ended.append)
        loan.lease_id, loan.window, loan.start, loan.end = lease_id, window, start, end
        loan.epoch = FORKS.epoch
        region.owner = loan, announcement, charge
        return region.as_array()

    def end(self, lease_id: int) -> None:
        """Ends a lease that has no pages."""
        if self.notify is not None:
            self.ended_ids.append(lease_id)
            self.announce()

    def announce(self, _: object = None) -> None:
        notify = self.notify
        if notify is not None:
            notify()
        elif not self._is_finalizing():
            self._free_unreleased()

    def take_ended(self) -> list[int]:
        """Returns the leases to release. Their pages are freed by the next `tidy`."""
        ended, lease_ids = self.ended, []
        while ended:
            loan = ended.popleft()
            if FORKS.children and FORKS.is_inherited(loan.epoch):
                FORKS.hold(loan.epoch, _Inherited(loan, self))
            else:
                self._released.append(loan)
                lease_ids.append(loan.lease_id)
        while self.ended_ids:
            lease_ids.append(self.ended_ids.popleft())
        return lease_ids

    def tidy(self) -> None:
        if self._released:
            released, self._released = self._released, []
            _free_pages(released)

    def close(self) -> None:
        self.notify = None
        self.tidy()
        self._free_unreleased()

    def before_fork(self) -> None:
        for loan in self.ended.copy():
            if not any(loan.epoch < child.epoch < math.inf for child in FORKS.children):
                loan.epoch = math.inf  # It ended too soon for this child to have it.

    def after_fork_in_child(self) -> None:
        self.notify = None

    def _free_unreleased(self) -> None:
        try:
            while True:
                _free_pages([self.ended.popleft()])
        except IndexError:
            pass  # Several threads may be here at once.


def loan_of(array: object) -> Loan | None:
    """Returns the loan of the buffer that an array lies in, if it is borrowed."""
    while isinstance(array, numpy.ndarray):
        array = array.base
    owner = array.owner if isinstance(array, Region) else None
    return owner[0] if isinstance(owner, tuple) and isinstance(owner[0], Loan) else None


class _Inherited:
    """Stands for a loan that has ended here, for as long as forked children have its buffer."""

    def __init__(self, loan: Loan, loans: Loans) -> None:
        self._loan, self._loans = loan, loans

    def __del__(self) -> None:
        self._loan.epoch = float("inf")
        self._loans.ended.append(self._loan)
        self._loans.announce()


def _free_pages(loans: list[Loan]) -> None:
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
