"""The live leases of one connection, in both directions."""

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
        return (
            envelopes.locate(self._last_id, shared.segment_id, shared.offset)
            + shared.locator_fields
        )

    def release(self, first: int, more: int) -> None:
        for lease_id in range(first, first + more + 1):
            if self._ranges.pop(lease_id, None) is None:
                raise refusal("LEASE_UNKNOWN", f"lease {lease_id} was released, and is not live")

    def clear(self) -> None:
        self._ranges.clear()


class BorrowedLeases:
    """The ids of the leases that we have not yet released."""

    def __init__(self) -> None:
        self.ids: set[int] = set()

    def __len__(self) -> int:
        return len(self.ids)

    def start(self, lease_id: int) -> None:
        if lease_id == 0 or lease_id in self.ids:
            raise refusal("LEASE_IN_USE", f"a locator has the lease id {lease_id}")
        self.ids.add(lease_id)

    def check_limit(self) -> None:
        if len(self.ids) > MAX_LEASES:
            raise refusal("LIMIT_EXCEEDED", f"more than {MAX_LEASES} leases are held for one peer")

    def end(self, lease_ids: list[int]) -> list[bytes]:
        """Ends these leases, and returns one release for each run of consecutive ids."""
        self.ids.difference_update(lease_ids)
        lease_ids.sort()
        releases, first, count = [], lease_ids[0], 0
        for lease_id in lease_ids:
            if lease_id != first + count:
                releases.append(envelopes.release(first, count - 1))
                first, count = lease_id, 0
            count += 1
        releases.append(envelopes.release(first, count - 1))
        return releases

    def clear(self) -> None:
        self.ids.clear()
