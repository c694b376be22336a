"""What the segments of the host's pool and of a GPU's have in common."""

import os

from .budget import Budget, Charge
from .free_ranges import FreeRanges


class LentSegment:
    """A segment of ours that one peer maps. It owns `fd`, which the subclass makes."""

    _close = staticmethod(os.close)
    keeps_fd = False

    def __init__(self, segment_id: int, size: int, budget: Budget) -> None:
        self.fd: int | None = None
        self.id, self.size = segment_id, size
        self.charge = Charge(budget, size)
        self.free = FreeRanges(size)
        self.is_sent = False
        self.idle_since: float | None = None

    def close_fd(self) -> None:
        fd, self.fd = self.fd, None
        if fd is not None:
            self._close(fd)

    def __del__(self) -> None:
        self.close_fd()
