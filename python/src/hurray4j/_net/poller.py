"""Spins briefly for an event before it sleeps, and backs off where that does not pay."""

import os
import time
from collections.abc import Callable

MAX_EVENTS = 32

# Falling asleep and being woken costs a quick call about a quarter of its time.
_SPIN_SECONDS = 200e-6
_MOST_SKIPS = 1024
# On a busy machine, a thread that yields its CPU loses it for a whole time slice, where one that
# sleeps is woken at once. So after a few such stalls, each stops the spinning for twice as long.
_STALL_SECONDS, _FREE_STALLS = 0.001, 2
_SHORTEST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 0.01, 1.0
# This much spinning with no stall shows that the CPU is ours again.
_CALM_SECONDS = 0.02


class Poller:
    """Waits with `poll`, which takes a timeout and a number of events, as epoll's does.

    Each miss doubles the number of waits that then sleep at once. One thread uses it at a time.
    """

    def __init__(self, poll: Callable[[float, int], list[tuple[int, int]]]) -> None:
        self._poll = poll
        self._skips = self._next_skips = 1
        self._stalls = 0
        self._calm = self._backoff = self._resumes_at = 0.0

    def wait(self, timeout: float) -> list[tuple[int, int]]:
        """Returns the events that come within `timeout` seconds."""
        poll, now = self._poll, time.monotonic()
        if self._skips or now < self._resumes_at:
            self._skips -= self._skips > 0
            return poll(timeout, MAX_EVENTS)
        if events := poll(0, MAX_EVENTS):
            return events  # That was no wait, and so says nothing about the next.
        started, end = now, now + _SPIN_SECONDS
        while not events and now < end:
            os.sched_yield()  # The peer may need this very CPU.
            events, now = poll(0, MAX_EVENTS), time.monotonic()
        if now - started >= _STALL_SECONDS:
            self._on_stall(now)
        else:
            self._calm += now - started
        if events:
            self._next_skips = 1
            return events
        self._skips, self._next_skips = self._next_skips, min(2 * self._next_skips, _MOST_SKIPS)
        return poll(timeout, MAX_EVENTS)

    def _on_stall(self, now: float) -> None:
        if self._calm >= _CALM_SECONDS:
            self._stalls, self._backoff = 0, 0.0
        self._stalls, self._calm = self._stalls + 1, 0.0
        if self._stalls > _FREE_STALLS:
            doubled = max(2 * self._backoff, _SHORTEST_BACKOFF_SECONDS)
            self._backoff = min(doubled, _LONGEST_BACKOFF_SECONDS)
            self._resumes_at = now + self._backoff
