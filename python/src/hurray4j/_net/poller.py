"""Looks for an event without sleeping, while events have been coming quickly."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

# Falling asleep and being woken costs a quick call about a quarter of its time.
_PATIENCE_SECONDS = 200e-6
_MOST_SKIPS = 1024

_Event = TypeVar("_Event")


class Poller:
    """Each poll in vain doubles the waits that then sleep at once. One thread uses it at a time."""

    def __init__(self) -> None:
        self._skips = self._next_skips = 1

    def wait(self, look: Callable[[float], list[_Event]], timeout: float) -> list[_Event]:
        """Returns what `look` finds within `timeout`, which is in whatever unit that takes."""
        if self._skips or timeout <= 0:
            self._skips -= self._skips > 0
            return look(timeout)
        if events := look(0):
            return events  # That was no wait, and so says nothing about the next.
        end = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < end:
            os.sched_yield()  # The peer may need this very CPU.
            if events := look(0):
                self._next_skips = 1
                return events
        self._skips, self._next_skips = self._next_skips, min(2 * self._next_skips, _MOST_SKIPS)
        return look(timeout)
