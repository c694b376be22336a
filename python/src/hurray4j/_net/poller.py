"""Spins briefly for an event before it sleeps, and backs off exponentially after misses."""

import os
import time
from collections.abc import Callable

# Falling asleep and being woken costs a quick call about a quarter of its time.
_SPIN_SECONDS = 200e-6
_MOST_SKIPS = 1024

MAX_EVENTS = 32


class Poller:
    """Waits with `poll`, which takes a timeout and a number of events, as epoll's does.

    One thread uses it at a time.
    """

    def __init__(self, poll: Callable[[float, int], list[tuple[int, int]]]) -> None:
        self._poll = poll
        self._skips = self._next_skips = 1

    def wait(self, timeout: float, may_spin: bool = True) -> list[tuple[int, int]]:
        """Returns the events that come within `timeout` seconds, or without end if that is -1."""
        poll = self._poll
        if not may_spin or self._skips or timeout == 0:
            self._skips -= may_spin and self._skips > 0
            return poll(timeout, MAX_EVENTS)
        if events := poll(0, MAX_EVENTS):
            return events  # That was no wait, and so says nothing about the next.
        end = time.monotonic() + _SPIN_SECONDS
        while time.monotonic() < end:
            os.sched_yield()  # The peer may need this very CPU.
            if events := poll(0, MAX_EVENTS):
                self._next_skips = 1
                return events
        self._skips, self._next_skips = self._next_skips, min(2 * self._next_skips, _MOST_SKIPS)
        return poll(timeout, MAX_EVENTS)
