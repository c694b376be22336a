"""The versions of a store's prefixes, as spec/calls.md defines them."""

import os
import threading
import time
from collections.abc import Iterable

_MAX_CHANGES = 8
_clock_lock = threading.Lock()
_latest = 0


def next_version() -> int:
    """Returns the time in nanoseconds, so that a restarted server goes on above its predecessor."""
    global _latest
    with _clock_lock:
        _latest = max(_latest + 1, time.time_ns())
        return _latest


class Versions:
    """Each key remembers its own put, and the deletions next to it, so no tombstone is needed.

    Keys with one prefix are adjacent. So if a deleted key shares a prefix with any key that
    remains, it shares it with one of its two neighbours. The store's lock guards this.
    """

    def __init__(self) -> None:
        # For each key, oldest first: how many characters a changed key shared with it, and when.
        self._changes: dict[str, list[tuple[int, int]]] = {}
        self._last_deletion = 0

    def on_put(self, key: str, version: int) -> None:
        self._changes[key] = [(len(key), version)]

    def on_delete(self, key: str, neighbours: Iterable[str], version: int) -> None:
        del self._changes[key]
        self._last_deletion = version
        for neighbour in neighbours:
            shared = len(os.path.commonprefix([key, neighbour]))
            changes = [change for change in self._changes[neighbour] if change[0] > shared]
            changes.append((shared, version))
            if len(changes) > _MAX_CHANGES:
                # This may raise a version without a change, but never hides a change.
                changes[:2] = [(changes[0][0], changes[1][1])]
            self._changes[neighbour] = changes

    def of(self, prefix: str, keys: Iterable[str]) -> int:
        """Returns the version of `prefix`, given the keys that have it."""
        return max(
            (when for key in keys for shared, when in self._changes[key] if shared >= len(prefix)),
            default=self._last_deletion,
        )
