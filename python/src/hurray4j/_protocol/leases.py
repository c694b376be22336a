"""The live leases of one connection, in both directions."""

from collections.abc import Iterator

from ..errors import refusal
from . import envelopes
from .buffers import SharedRange
from .limits import MAX_LEASES


class LentLeases:
    """Keeps each range that we have lent alive until the peer releases it."""

    def __init__(self) -> None:
        self._ranges: dict[int, SharedRange] = {}
        self._last_id = 0

    def __len__(self) -> int:
        return len(self._ranges)

    def lend(self, shared: SharedRange) -> bytes:
        """Starts a lease, and returns its locator."""
        self._last_id += 1
        self._ranges[self._last_id] = shared
        return envelopes.locate(self._last_id, shared.segment_id, shared.offset)

    def release(self, first: int, more: int) -> None:
        for lease_id in range(first, first + more + 1):
            if self._ranges.pop(lease_id, None) is None:
                raise refusal("LEASE_UNKNOWN", f"lease {lease_id} was released, and is not live")

    def clear(self) -> None:
        self._ranges.clear()


class BorrowedLeases:
    """The ids of the leases that we have not yet released."""

    def __init__(self) -> None:
        self._ids: set[int] = set()

    def __len__(self) -> int:
        return len(self._ids)

    def start(self, lease_id: int) -> None:
        if lease_id == 0 or lease_id in self._ids:
            raise refusal("LEASE_IN_USE", f"a locator has the lease id {lease_id}")
        self._ids.add(lease_id)

    def check_limit(self) -> None:
        if len(self._ids) > MAX_LEASES:
            raise refusal("LIMIT_EXCEEDED", f"more than {MAX_LEASES} leases are held for one peer")

    def end(self, lease_ids: list[int]) -> Iterator[bytes]:
        """Ends these leases, and yields one release for each run of consecutive ids."""
        self._ids.difference_update(lease_ids)
        lease_ids.sort()
        first = last = lease_ids[0]
        for lease_id in lease_ids[1:]:
            if lease_id != last + 1:
                yield envelopes.release(first, last - first)
                first = lease_id
            last = lease_id
        yield envelopes.release(first, last - first)

    def clear(self) -> None:
        self._ids.clear()
