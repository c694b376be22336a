"""The unused parts of one segment."""

import bisect
from collections.abc import Iterable


class FreeRanges:
    """Gives out the first range that fits, and joins neighbours that come back."""

    def __init__(self, size: int, taken: Iterable[tuple[int, int]] = ()) -> None:
        """`taken` has the start and the size of each part that is in use."""
        self._size = size
        self._ranges: list[tuple[int, int]] = []  # Starts and ends, in order.
        start = 0
        for end, length in [*sorted(taken), (size, 0)]:
            if start < end:
                self._ranges.append((start, end))
            start = end + length

    @property
    def is_whole(self) -> bool:
        return self._ranges == [(0, self._size)]

    def take(self, size: int) -> int | None:
        for index, (start, end) in enumerate(self._ranges):
            if end - start > size:
                self._ranges[index] = start + size, end
                return start
            if end - start == size:
                del self._ranges[index]
                return start
        return None

    def give_back(self, start: int, size: int) -> None:
        end = start + size
        first = last = bisect.bisect(self._ranges, (start, end))
        if first > 0 and self._ranges[first - 1][1] == start:
            first -= 1
            start = self._ranges[first][0]
        if last < len(self._ranges) and self._ranges[last][0] == end:
            end = self._ranges[last][1]
            last += 1
        self._ranges[first:last] = [(start, end)]
